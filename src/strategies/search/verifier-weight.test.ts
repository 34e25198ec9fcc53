import { expect, test } from "vitest";
import { branchingModel } from "../../../test/support/branching.js";
import { evaluated, figures, seededModel, sums } from "../../../test/support/evaluations.js";
import { QUESTION } from "../../../test/support/runs.js";
import { temporaryFolder } from "../../../test/support/tiny-files.js";
import { runReplay } from "../../eval/run-replay.js";
import { solve } from "../../index.js";
import { stepScores } from "../../runtime/live/scoring.js";
import { scriptedModel } from "../../testing.js";
import { marksOf } from "../../training/evaluation/selection.js";

/** It is sure of the reply that says "odd", and finds each this familiar. */
const misled =
  (familiarityOf) =>
  ({ steps }) =>
    stepScores(
      steps.map(() => (steps[0] === "odd" ? 0.9 : 0.01)),
      familiarityOf(steps[0]),
    );

/** Three of four first steps lead to 42. */
const model = () =>
  branchingModel(({ call, steps }) =>
    steps.length === 0
      ? `${call === 1 ? "odd" : `plain ${call}`}\n\n`
      : `The answer is: ${steps[0] === "odd" ? 7 : 42}`,
  );
const whole = () =>
  scriptedModel([42, 7, 42, 42].map((one) => `${one === 7 ? "odd" : "plain"}\n\nThe answer is: ${one}`));

test.each([
  ["weighted@4", whole],
  ["best-of@4", whole],
  ["particle@4", model],
  ["beam@4", model],
  ["dvts@4", model],
])("%s follows a verifier with its full weight, and is a vote of four under one with none", async (strategy, made) => {
  const ask = (familiarity) =>
    solve(QUESTION, { model: made(), strategy, verifier: misled(() => familiarity), seed: 1 });
  const trusted = await ask(1);
  expect([trusted.answer, trusted.verifierWeight, trusted.warnings]).toEqual(["7", undefined, []]);
  expect(await ask(-1)).toMatchObject({
    answer: "42",
    verifierWeight: 0,
    tally: [
      { answer: "42", count: 3, weight: 3 },
      { answer: "7", count: 1, weight: 1 },
    ],
    warnings: [expect.stringContaining("unlike those that it was trained on")],
  });
});

test("a question has one weight, its replies' mean familiarity, and each score is raised to it", async () => {
  const verifier = misled((first) => (first === "odd" ? -1.2 : 1.2));
  const { tally, verifierWeight, warnings } = await solve(QUESTION, {
    model: whole(),
    strategy: "weighted@4",
    verifier,
  });
  expect([verifierWeight, warnings]).toEqual([expect.closeTo(0.6), []]);
  expect(tally.map(({ weight }) => weight)).toEqual([expect.closeTo(0.9 ** 0.6), expect.closeTo(3 * 0.01 ** 0.6)]);
});

test("auto weighs its votes as if it had no verifier, and says so", async () => {
  const ask = (verifier) => solve(QUESTION, { model: whole(), strategy: "auto@4", verifier });
  const [alone, discounted] = [await ask(() => [0.5, 0.5]), await ask(misled(() => 0))];
  expect([discounted.tally, discounted.warnings.length]).toEqual([alone.tally, 1]);
});

test("reflexion asks the model where the verifier has no weight", async () => {
  const model = scriptedModel(["plain\n\nThe answer is: 42", "Verdict: right"]);
  const { trace } = await solve(QUESTION, { model, strategy: "reflexion", verifier: misled(() => 0) });
  expect(trace[0].steps.map(({ name }) => name).slice(0, 2)).toEqual(["verifier", "verdict"]);
});

test("a pool keeps the weight, so that an evaluation and its replay are the live run, and warn", async () => {
  const verifier = ({ steps }) =>
    stepScores(
      steps.map((step) => (step.length % 7) / 7 + 0.01),
      0.2,
    );
  const options = { strategies: ["best-of@5", "weighted@5"], shuffles: 1, verifier };
  const run = (more, out) => evaluated(sums(12), { ...options, models: [seededModel()], ...more }, out);
  const out = await temporaryFolder();
  const pooled = await run({}, out);
  expect(figures(pooled)).toEqual(figures(await run({ maxTotalTokens: 1e6 }, await temporaryFolder())));
  const replayed = await runReplay([out], { strategies: options.strategies, shuffles: 1 }, async () => {});
  for (const { warnings } of [pooled, replayed]) expect(warnings.join()).toContain("little or no weight");
});

test("verifier eval counts the weight as the strategies do", () => {
  const rated = (familiarity) =>
    [42, 7, 42].map((key) => ({ key, correct: key === 42, score: key === 7 ? 0.9 : 0.01, familiarity }));
  expect(marksOf(rated(undefined))).toEqual({ vote: 1, bestOf: 0, weighted: 0 });
  expect(marksOf(rated(0))).toEqual({ vote: 1, bestOf: 1, weighted: 1 });
});
