import fc from "fast-check";
import { expect, test } from "vitest";
import { QUESTION } from "../../../test/support/runs.js";
import { holds } from "../../../test/support/seeded.js";
import { solve } from "../../index.js";
import { scriptedModel } from "../../testing.js";

/** Each sample reasons for its length and answers 42. When cued, it answers 7. */
const reasoners = (lengths) =>
  scriptedModel(({ text, sample }) =>
    text.endsWith("The answer is:") ? " 7" : `${"so ".repeat(lengths[sample % lengths.length])}\\boxed{42}`,
  );

test("the majority wins, and candidates stay in launch order", async () => {
  const model = scriptedModel(["Well now, the answer is 41", "The answer is 42", "No idea", "\\boxed{42.0}"]);
  const result = await solve(QUESTION, { model, strategy: "cons@4" });
  expect(result).toMatchObject({ answer: "42", text: "The answer is 42", confidence: 0.5, stopReason: "done" });
  expect(result.candidates.map(({ tokens }) => tokens)).toEqual([7, 5, 3, 2]);
  expect(result.usage).toMatchObject({ generatedTokens: 17, chainTokens: 7, calls: 4 });
  expect(result.warnings).toEqual(["1 of 4 samples gave no answer."]);
});

test("the prompt is billed once for any n", async () => {
  const billed = async (strategy) => (await solve(QUESTION, { model: reasoners([1]), strategy })).usage.promptTokens;
  expect(await billed("cons@300")).toBe(await billed("cons@1"));
});

test("a sample that is cut off votes through a forced answer", async () => {
  const result = await solve(QUESTION, { model: reasoners([2, 99, 99]), strategy: "cons@3", maxTokens: 20 });
  expect(result.candidates.map(({ status, answer }) => `${status} ${answer}`)).toEqual([
    "finished 42",
    "cut-off 7",
    "cut-off 7",
  ]);
  expect(result).toMatchObject({ answer: "7", stopReason: "done", warnings: [expect.stringContaining("2 of 3")] });
});

test("under a tight cap only the whole samples vote", async () => {
  const result = await solve(QUESTION, { model: reasoners([28]), strategy: "cons@8", maxTotalTokens: 96 });
  expect(result).toMatchObject({ tally: [{ answer: "42", count: 2 }], stopReason: "token-limit" });
  expect(result.warnings).toContainEqual(expect.stringContaining("96"));
});

test("any cap with room for an answer gives one, within both limits", async () => {
  const lengthLists = fc.array(fc.nat(40), { minLength: 1, maxLength: 6 });
  const limits = fc.record({
    maxTokens: fc.integer({ min: 8, max: 50 }),
    maxTotalTokens: fc.integer({ min: 8, max: 150 }),
  });
  await holds(
    fc.asyncProperty(lengthLists, limits, async (lengths, { maxTokens, maxTotalTokens }) => {
      const model = reasoners(lengths);
      const strategy = `cons@${lengths.length}`;
      const { answer, candidates, usage } = await solve(QUESTION, { model, strategy, maxTokens, maxTotalTokens });
      const tokens = candidates.map((candidate) => candidate.tokens);
      expect(answer).not.toBeNull();
      expect(Math.max(...tokens)).toBeLessThanOrEqual(maxTokens);
      expect(model.generatedTokens).toBeLessThanOrEqual(maxTotalTokens);
      expect(usage.generatedTokens).toBe(tokens.reduce((sum, count) => sum + count));
    }),
    200,
  );
});

test("a cap too tight for one sample is spent on that sample's answer, not on guesses from the rest", async () => {
  const result = await solve(QUESTION, { model: reasoners([99]), strategy: "cons@4", maxTotalTokens: 40 });
  expect(result).toMatchObject({ candidates: [{ status: "cut-off", answer: "7", tokens: 32 }], confidence: null });
});

test("samples that the cap left no token do not vote, even when no other sample answered", async () => {
  const model = scriptedModel(({ text }) => {
    if (text === "The answer is:") return " 7";
    return text.trimEnd().endsWith("The answer is:") ? "\n" : "so ".repeat(99);
  });
  const result = await solve(QUESTION, { model, strategy: "cons@4", maxTotalTokens: 64 });
  expect(result).toMatchObject({ answer: null, confidence: null, candidates: [{ status: "cut-off" }] });
});
