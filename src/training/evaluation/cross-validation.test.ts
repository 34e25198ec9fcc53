import { beforeAll, expect, test } from "vitest";
import { mean } from "../../stats/mean.js";
import { weightFrom } from "../../strategies/search/verifier-weight.js";
import { randomStream } from "../../support/random.js";
import { familiarityAt, spreadOf } from "../../verifiers/probe/heads.js";
import { trainHeads } from "../ensemble/ensemble.js";
import { startKernels } from "../ensemble/matrix.js";
import { Predictor } from "../ensemble/predictor.js";
import { validate } from "./cross-validation.js";

beforeAll(() => void startKernels(1));

const LENGTH = 42;
const SETTINGS = { heads: 32, diversity: 0.25, target: "step", seed: 0 };

/** Every other solution errs in its second step, which shows in the feature `tell`. Ten more features are its style. */
function dataset(name, { tell, style, size = 80 }) {
  const random = randomStream(style);
  return Array.from({ length: size }, (_, id) => {
    const row = (sign) =>
      Float32Array.from({ length: LENGTH }, (_, at) => {
        if (at === tell) return 3 * sign + 8 * (random() - 0.5);
        return at === LENGTH - 1 ? 1 : at >= style && at < style + 10 ? 2 * (random() - 0.5) : 0;
      });
    const verdict = id % 2 === 0 ? -1 : 1;
    const solution = { question: `${name} ${id}`, dataset: name, steps: ["a", "b"] };
    return { example: { solution, rows: [row(1), row(verdict === -1 ? 1 : -1)] }, verdict };
  });
}

async function validated(labelled) {
  const heads = await trainHeads(labelled, LENGTH, SETTINGS);
  return { heads, ...(await validate(labelled, heads, SETTINGS)) };
}

/** The mean weight that a probe of `training` has on `others`. */
async function weightsOn(training, ...others) {
  const { spreads, heads } = await validated(training);
  return others.map((labelled) => {
    const predictor = new Predictor(
      labelled.map(({ example }) => example),
      LENGTH,
      heads.length,
    );
    const weights = predictor.logits(heads).map((steps) => weightFrom([familiarityAt(spreadOf(steps), spreads)]));
    predictor.free();
    return mean(weights);
  });
}

const [A, B] = [dataset("a", { tell: 0, style: 10 }), dataset("b", { tell: 0, style: 20 })];
const NEW_STYLE = dataset("c", { tell: 0, style: 30 });
const NEW_TASK = dataset("d", { tell: 1, style: 30 });

test("a probe of one dataset keeps its weight there, and loses it in another style", async () => {
  const [own, other] = await weightsOn(A, A, NEW_STYLE);
  expect([own > 0.8, other < 0.1]).toEqual([true, true]);
  expect((await validated(A)).leftOut).toEqual([]);
});

test("one that has carried over between styles keeps its weight in a third, but not on another task", async () => {
  const { leftOut } = await validated([...A, ...B]);
  expect(leftOut.map(({ dataset, metric, carriesOver }) => [dataset, metric, carriesOver])).toEqual([
    ["a", "f1", true],
    ["b", "f1", true],
  ]);
  const [style, task] = await weightsOn([...A, ...B], NEW_STYLE, NEW_TASK);
  expect(style).toBeGreaterThan(0.7);
  expect(task).toBeLessThan(0.25);
});

test("datasets that teach nothing about each other widen nothing", async () => {
  const unrelated = [...A, ...dataset("e", { tell: 2, style: 20 })];
  expect((await validated(unrelated)).leftOut.some(({ carriesOver }) => carriesOver)).toBe(false);
  expect((await weightsOn(unrelated, NEW_STYLE))[0]).toBeLessThan(0.1);
});

test("a problem that two datasets share is not trained on while it is left out", async () => {
  const duplicate = A.map(({ example, verdict }) => ({
    example: { ...example, solution: { ...example.solution, dataset: "twin" } },
    verdict,
  }));
  expect((await validated([...A, ...duplicate])).leftOut).toEqual([]);
});

test("a handful of solutions gives no range", async () => {
  expect((await validated(A.slice(0, 8))).spreads).toBeUndefined();
});

test("among step labels, a wrong outcome marks only the last step", async () => {
  const outcomes = B.map(({ example, verdict }) => ({ example, verdict: verdict === -1 ? -1 : "wrong" }));
  const heads = await trainHeads([...A, ...outcomes], LENGTH, SETTINGS);
  const predictor = new Predictor(
    B.flatMap(({ example, verdict }) => (verdict === 1 ? example : [])),
    LENGTH,
    heads.length,
  );
  const [first, last] = [0, 1].map((step) => mean(predictor.predictions(heads).map((steps) => steps[step].mean)));
  predictor.free();
  expect([first > 0.7, last < 0.3]).toEqual([true, true]);
});
