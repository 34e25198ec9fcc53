import fc from "fast-check";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { holds } from "../../../test/support/seeded.js";
import { ResultCache } from "../../storage/result-cache.js";
import { randomStream } from "../../support/random.js";
import { acrossSeeds, savingOf } from "../compare.js";
import { startKernels } from "../ensemble/matrix.js";
import { Predictor, predictionOf } from "../ensemble/predictor.js";
import { heldOutEvaluatorOf } from "../evaluation/held-out.js";
import { aucsOf, stepAccuracy } from "../evaluation/metrics.js";
import { LabelBudget, withCachedLabels } from "../labelling/label-budget.js";
import { TRAINING_DEFAULTS } from "../option-rows.js";
import { learnActively, roundEnds } from "./active-learning.js";
import { chooseActively, uncertaintyOf, upToFirstError } from "./uncertainty.js";

beforeAll(() => void startKernels(1));

test.each([
  [
    [
      [0.02, 0.022, 0.021],
      [0.3, 0.6, 0.9],
    ],
    false,
    false,
  ],
  [[[0.9, 0.902, 0.901]], true, false],
  [[[0.96, 0.98, 0.97]], false, true],
  [[[0.4, 0.402, 0.401]], true, false],
  [[[0.9745, 0.98, 0.9855]], false, true],
])("ActPRM's rules on %j", (later, aleatoric, epistemic) => {
  const steps = upToFirstError([[0.99, 0.992, 0.991], ...later].map(predictionOf));
  expect(uncertaintyOf(steps, TRAINING_DEFAULTS)).toEqual({ aleatoric, epistemic });
});

test("confident solutions are labelled only as the random share", () => {
  const items = Array.from({ length: 100 }, (_, id) => ({ id, steps: [{ mean: 0.99, deviation: id < 9 ? 0.1 : 0 }] }));
  const chosen = chooseActively(items, 20, TRAINING_DEFAULTS, randomStream(0));
  expect([chosen.filter(({ id }) => id < 9).length, chosen.length]).toEqual([9, 11]);
  expect(chooseActively(items.slice(9), 20, TRAINING_DEFAULTS, randomStream(0))).toEqual([]);
});

test("ProcessBench's F1, and the AUC within a question", () => {
  const f1 = (labels, predictions) =>
    stepAccuracy(labels.map((label, row) => ({ label, predicted: predictions[row] }))).f1;
  expect(f1([-1, -1, -1, 0, 2, 1, 3], [-1, -1, 1, 0, 1, 1, -1])).toBeCloseTo(0.571429, 6);
  expect(f1([-1, 0], [null, null])).toBe(0);
  const row = (question, score, correct) => ({ question, score, correct });
  expect(aucsOf([[row("a", 0.2, true), row("a", 0.1, false)], [row("b", 0.9, false)]])).toEqual([1]);
});

test("rounds grow, and one ends at exactly half", () => {
  holds(
    fc.property(fc.integer({ min: 32, max: 1e6 }), (size) => {
      const ends = roundEnds(size);
      expect(ends).toContain(Math.floor(size / 2));
      expect(ends.every((end, round) => end > (ends[round - 1] ?? 0))).toBe(true);
    }),
  );
});

function priced(log = []) {
  const label = async (solution) => {
    log.push(solution.id);
    return { verdict: solution.label, tokens: solution.price, promptTokens: 0 };
  };
  return { id: "test", unit: "tokens", check() {}, maxTokens: ({ most }) => most, label };
}

test("labelling never passes its budget, and leaves out only what it cannot afford", async () => {
  const costs = fc.array(fc.tuple(fc.nat(50), fc.nat(50)), { maxLength: 30 });
  await holds(
    fc.asyncProperty(costs, fc.nat(600), async (pairs, budget) => {
      const wanted = pairs.map(([price, spare], id) => ({ solution: { id, label: -1, price, most: price + spare } }));
      const log = [];
      const labelBudget = new LabelBudget(priced(log), budget, undefined);
      await labelBudget.acquire(wanted);
      expect(labelBudget.acquired.map(({ example }) => example.solution.id)).toEqual(log);
      expect(labelBudget.tokens).toBe(log.reduce((sum, id) => sum + pairs[id][0], 0));
      expect(labelBudget.tokens).toBeLessThanOrEqual(budget);
      expect(wanted.filter((one) => !log.includes(one.solution.id) && labelBudget.canAfford(one))).toEqual([]);
    }),
  );
});

/** Nine in ten solutions are of one plain kind. Each rare kind hides its error in a feature of its own. */
function world(count, seed) {
  const random = randomStream(seed);
  const examples = Array.from({ length: count }, (_, id) => {
    const kind = random() < (seed === 0 ? 0.9 : 0) ? 0 : 1 + Math.floor(random() * 20);
    const label = random() < 0.5 ? -1 : 1;
    const step = (sign) => Float32Array.from({ length: 22 }, (_, at) => (at === kind ? 2 * sign : Number(at === 21)));
    return {
      solution: { id, question: `q${id}`, label, price: 3, most: 5 },
      rows: [step(1), step(label < 0 ? 1 : -1)],
    };
  });
  const predictor = new Predictor(examples, 22, 32);
  onTestFinished(() => predictor.free());
  return predictor;
}

async function lastRound(pool, selection, maxLabels, labeller, more = {}) {
  const settings = { ...TRAINING_DEFAULTS, pool, length: 22, selection, maxLabels, target: "step", ...more };
  let last = null;
  for await (last of learnActively(settings, new LabelBudget(labeller, Number.POSITIVE_INFINITY, undefined)));
  return last;
}

test("active selection finds the rare kinds that random selection misses", async () => {
  const [pool, evaluator] = [world(600, 0), heldOutEvaluatorOf(world(200, 1))];
  const score = async (selection) =>
    evaluator.score(await (await lastRound(pool, selection, 75, priced())).heads(), "step");
  const active = await score("active");
  expect(active).toBeGreaterThan(0.9);
  expect(active).toBeGreaterThan((await score("random")) + 0.2);
});

test("every selection ends on the same heads, which are trained once a seed", async () => {
  const [pool, onWholePool] = [world(64, 0), new Map()];
  const heads = async (selection, maxLabels, more = {}) =>
    (await lastRound(pool, selection, maxLabels, priced(), { onWholePool, ...more })).heads();
  const whole = await heads("all", 64);
  expect(await heads("random", 64)).toBe(whole);
  expect(await heads("active", 64, { deltaPred: 1 })).toBe(whole);
  expect(await heads("random", 64, { onWholePool: undefined })).toEqual(whole);
  expect(await heads("random", 32)).not.toEqual(whole);
  expect(await heads("all", 64, { seed: 1 })).not.toEqual(whole);
});

test("a run that broke off, or had a smaller budget, pays for no label twice and ends the same", async () => {
  const [pool, resultCache, log] = [world(300, 0), new ResultCache(), []];
  const labeller = priced(log);
  const breaking = { ...labeller, label: (one) => (log.length < 30 ? labeller.label(one) : Promise.reject("down")) };
  await expect(lastRound(pool, "active", 75, withCachedLabels(breaking, resultCache))).rejects.toBe("down");
  await lastRound(pool, "active", 47, withCachedLabels(labeller, resultCache));
  const resumed = await lastRound(pool, "active", 75, withCachedLabels(labeller, resultCache));
  expect([log.length, new Set(log).size, resumed.tokens]).toEqual([75, 75, 225]);
  expect(await resumed.heads()).toEqual(await (await lastRound(pool, "active", 75, priced())).heads());
});

test("a label that cannot be read is charged, and teaches nothing", async () => {
  const unread = { ...priced(), label: async () => ({ verdict: null, tokens: 7, promptTokens: 0 }) };
  const pool = world(64, 0);
  const round = await lastRound(pool, "active", 32, unread);
  expect(round).toMatchObject({ labels: 32, tokens: 224 });
  expect(pool.predictions(await round.heads())[0][0].mean).toBeCloseTo(0.5, 5);
});

test("a saving counts only from where the active curve stays at the goal", () => {
  const curve = (...scores) => ({
    points: scores.map((score, round) => ({ labels: 10 * 2 ** round, scores: [score, score] })),
  });
  const whole = { points: [{ labels: 160, scores: [0.5, 0.5] }] };
  const random = curve(0.1, 0.1, 0.1, 0.4, 0.5);
  expect(savingOf(curve(0.1, 0.6, 0.4, 0.5, 0.5), random, whole)).toMatchObject({ labels: 80, share: 0.5 });
  expect(savingOf(curve(0.1, 0.6, 0.6, 0.4, 0.5), random, whole)).toBeUndefined();
  expect(acrossSeeds([1, 2, 3, 4, 5]).high).toBeCloseTo(4.963, 2);
});
