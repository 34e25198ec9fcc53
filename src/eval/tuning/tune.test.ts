import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { evaluated, seededModel, sums } from "../../../test/support/evaluations.js";
import { poolFavouringLength } from "../../../test/support/pools.js";
import { temporaryFolder } from "../../../test/support/tiny-files.js";
import { DEFAULT_POLICY } from "../../strategies/auto/policy.js";
import { runReplay } from "../run-replay.js";
import { caseIdentity } from "./cases.js";
import { minimise } from "./minimise.js";
import { foldsOf, tune } from "./tune.js";
import { shortfallOf } from "./warnings.js";

const QUICK = { shuffles: 4, folds: 2 };

test("the minimum lies between the data and the prior, and a number without data keeps its prior", () => {
  const priors = { seen: { mean: 0, spread: 1 }, unseen: { mean: 0.4, spread: 1 } };
  expect(minimise(priors, ({ seen }) => (seen - 3) ** 2 / 2, 20)).toEqual({
    seen: expect.closeTo(1.5, 2),
    unseen: 0.4,
  });
});

test("it learns a signal's sign, keeps to a budget, and gains on questions that it has not seen", async () => {
  const { policy, heldOut, target, signals } = await tune([await poolFavouringLength(120)], { ...QUICK, tokens: 600 });
  expect([signals, target.met, policy.samples]).toEqual([["thoughtLength"], true, 12]);
  expect(policy.weights).toEqual({
    ...DEFAULT_POLICY.weights,
    thoughtLength: expect.toSatisfy((weight) => weight > 0.5),
  });
  expect(heldOut.tokens).toSatisfy((tokens) => tokens > 450 && tokens < 660);
  expect(heldOut.rivals.equalVote.tokens).toBeCloseTo(heldOut.tokens);
  expect(heldOut.gain.low).toBeGreaterThan(0.05);
  expect(heldOut.calibration.brier).toBeLessThan(heldOut.calibration.voteShare.brier);
});

test("a higher accuracy takes a higher effort, and a target out of reach is said to be", async () => {
  const pool = await poolFavouringLength(30);
  const [low, high, beyond] = await Promise.all([0.3, 0.7, 1].map((accuracy) => tune([pool], { ...QUICK, accuracy })));
  expect([low, high, beyond].map(({ target }) => target.met)).toEqual([true, true, false]);
  expect([low.policy.effort, high.policy.effort > 0, beyond.policy.effort]).toEqual([0, true, 1]);
  expect([low.heldOut.calibration, beyond.warnings[0]]).toEqual([null, expect.stringContaining("short of 100.0%")]);
  expect((await tune([pool], { ...QUICK, tokens: 5 })).warnings[0]).toContain("over the budget of 5");
});

test("a budget that falls between two efforts is used by capping the samples", async () => {
  const { policy } = await tune([await poolFavouringLength(30)], { ...QUICK, tokens: 250 });
  expect([policy.effort > 0, policy.samples]).toEqual([true, 3]);
});

test("a question stays in one fold, and counts once, however many pools hold it", async () => {
  const cases = ["A b?", "c", "a  B?", "d", "e", "c"].map((question, id) => ({
    identity: caseIdentity({ id: String(id), question, answer: "1" }),
  }));
  const folds = foldsOf(cases, 4, 0);
  expect([new Set(folds).size, folds[0], folds[1]]).toEqual([4, folds[2], folds[5]]);

  const [one, copy] = [await poolFavouringLength(20), await poolFavouringLength(20, 12, "copy.jsonl")];
  const [once, twice] = [await tune([one], QUICK), await tune([one, copy], QUICK)];
  expect([twice.questions, twice.policy]).toEqual([20, once.policy]);
  expect(twice.heldOut.gain.low).toBeCloseTo(once.heldOut.gain.low);
});

test.each([
  ["7", "Every sample is right", { value: 1, low: expect.closeTo(0.76, 1), high: 1 }],
  ["8", "No sample is right", { value: 0, low: 0, high: expect.closeTo(0.24, 1) }],
])(
  "a pool whose samples all say %s is pointed out, and its intervals have a width",
  async (answer, words, accuracy) => {
    const pool = join(await temporaryFolder(), "pool.jsonl");
    const line = (_, id) => JSON.stringify({ id, answer: "7", samples: Array(4).fill({ answer, tokens: 9 }) });
    await writeFile(pool, Array.from({ length: 12 }, line).join("\n"));
    const { heldOut, warnings } = await tune([pool], QUICK);
    expect(warnings[0]).toContain(words);
    expect(heldOut.accuracy).toEqual(accuracy);
    expect([heldOut.gain.low < 0, heldOut.gain.high > 0]).toEqual([true, true]);
  },
);

test("a target that only the fitted questions meet is not passed off as met on others", () => {
  const heldOut = { accuracy: { value: 0.78, low: 0.7, high: 0.85 }, tokens: 520 };
  const targets = [{ accuracy: 0.8 }, { tokens: 500 }, { accuracy: 0.78 }, { tokens: 520 }, {}];
  expect(targets.map((target) => shortfallOf(heldOut, target))).toEqual([
    expect.stringContaining("reached 78.0%"),
    expect.stringContaining("took 520 tokens"),
    ...[undefined, undefined, undefined],
  ]);
});

test("pools too small for the policy's samples are said to understate its cost", async () => {
  const { warnings } = await tune(
    [await poolFavouringLength(10, 8), await poolFavouringLength(10, 4, "b.jsonl")],
    QUICK,
  );
  expect(warnings[0]).toContain("may take 8 samples, and 50% of the questions have fewer");
});

test("too few questions or samples are refused", async () => {
  await expect(tune([await poolFavouringLength(9)], {})).rejects.toThrow(/10 different questions, and there are 9/);
  await expect(tune([await poolFavouringLength(20, 1)], {})).rejects.toThrow(/several samples a question/);
});

test("a run is tuned on its verifier and its deep tokens too", async () => {
  const out = await temporaryFolder();
  const verifier = ({ steps }) => steps.map((step) => (/is: 1\d\d/.test(step) ? 0.8 : 0.2));
  await evaluated(sums(12), { strategies: ["think@6"], verifier }, out);
  const { signals, policy } = await tune([out], QUICK);
  expect(signals.sort()).toEqual(["deepThinkingRatio", "replyLength", "selfCertainty", "verifier"]);
  expect(policy.weights.verifier).toBeGreaterThan(DEFAULT_POLICY.weights.verifier);
});

test("a bare auto takes what a pool holds, and one with a number is held to it", async () => {
  const pool = await poolFavouringLength(3, 6);
  const replay = (...strategies) => runReplay([pool], { strategies, shuffles: 2 }, async () => {});
  const [bare, sized] = (await replay("auto", "auto@6")).rows;
  expect({ ...bare, strategy: "auto@6" }).toEqual(sized);
  await expect(replay("auto@7")).rejects.toThrow(/needs 7 samples/);
});

test("a live run is stored under its policy's content", async () => {
  const [out, model] = [await temporaryFolder(), seededModel()];
  const spentWith = async (changes) => {
    const [before, policy] = [model.spent(), { version: 1, ...DEFAULT_POLICY, ...changes }];
    await evaluated(sums(2), { models: [model], strategies: ["auto"], maxTotalTokens: 9999, policy }, out);
    return model.spent() > before;
  };
  const weights = { ...DEFAULT_POLICY.weights, replyLength: 1 };
  expect([await spentWith({}), await spentWith({ about: 1 }), await spentWith({ weights })]).toEqual([
    true,
    false,
    true,
  ]);
});
