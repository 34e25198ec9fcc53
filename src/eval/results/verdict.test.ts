import { expect, test } from "vitest";
import { questionsToDecide, verdictOf } from "./verdict.js";

/** It gets the first `right` of the questions right. */
function rowOf(strategy, tokens, right, questions, more = {}) {
  const accuracy = right / questions;
  const row = {
    strategy,
    tokens,
    chainTokens: tokens,
    verifierTokens: 0,
    seconds: null,
    cost: null,
    accuracy,
    questions,
    dataset: "d",
    ...more,
  };
  const scores = Array.from({ length: questions }, (_, index) => Number(index < right));
  return { row, scores, accuracy: { value: accuracy }, listed: { shown: true, oracle: strategy === "pass" } };
}

test("the cheapest strategy that is provably as good wins, and an oracle takes no part", () => {
  const rows = [
    rowOf("pass", 1, 1000, 1000),
    rowOf("big", 900, 800, 1000),
    rowOf("middle", 300, 795, 1000),
    rowOf("small", 100, 600, 1000),
  ];
  expect(verdictOf(rows, 2)).toMatchObject({
    winner: "middle",
    sentences: [
      "Use middle (79.5% at 300 tokens).",
      expect.stringContaining("big"),
      expect.stringContaining("Cost is"),
    ],
  });
  expect(verdictOf(rows, 30).winner).toBe("small");
  expect(verdictOf(rows, 0).winner).toBe("big");
});

test("while a cheaper strategy may or may not be as good, it says how many questions would tell", () => {
  const { winner, sentences } = verdictOf([rowOf("big", 900, 80, 100), rowOf("small", 100, 79, 100)], 2);
  expect([winner, sentences[0]]).toEqual([null, "The data cannot tell yet which strategy pays."]);
  expect(sentences[1]).toContain("-1.0 points (-5.4 to +2.7)");
  const wider = verdictOf([rowOf("big", 900, 80, 100), rowOf("small", 100, 79, 100)], 4);
  expect(wider.sentences[2]).toMatch(/^About 220 questions would tell/);
  const onTheMargin = verdictOf([rowOf("big", 900, 80, 100), rowOf("small", 100, 78, 100)], 2);
  expect(onTheMargin.sentences[2]).toMatch(/^About 480 questions would measure that gap to within 2 points/);
  expect(questionsToDecide({ value: -0.06, low: -0.14, high: 0.02 }, 0.02, 50)).toBe(200);
});

test("a handful of questions on which all agree decides nothing", () => {
  expect(verdictOf([rowOf("big", 900, 5, 5), rowOf("small", 100, 5, 5)], 2).winner).toBeNull();
});

test("a different winner by time or price is named", () => {
  const rows = [
    rowOf("few", 100, 50, 100, { seconds: 9, cost: 1 }),
    rowOf("quick", 200, 50, 100, { seconds: 3, cost: 2 }),
  ];
  expect(verdictOf(rows, 2).sentences.filter((sentence) => sentence.startsWith("By "))).toEqual([
    "By time, quick wins instead.",
  ]);
});

test("a strategy that failed on all but a few questions does not win on those", () => {
  const failing = rowOf("small", 100, 2, 3);
  failing.scores = [1, 1, ...Array(97).fill(Number.NaN), 0];
  const { winner, sentences } = verdictOf([rowOf("big", 900, 90, 100), failing], 2);
  expect([winner, sentences[1]]).toEqual([null, expect.stringContaining("0.0 points (-56.1 to +56.1)")]);
});

test("it never asks for fewer questions than a verdict takes", () => {
  expect(verdictOf([rowOf("big", 900, 4, 5), rowOf("small", 100, 2, 5)], 2).sentences[2]).toMatch(/^About 20 /);
});

test("a tie on every one of a few dozen questions wins with a caution", () => {
  const { winner, sentences } = verdictOf([rowOf("big", 900, 20, 30), rowOf("small", 100, 20, 30)], 2);
  expect([winner, sentences.join(" ")]).toEqual(["small", expect.stringContaining("a difference on 10.0% of others")]);
});

test("a lone strategy is set against the baseline that was run unseen", () => {
  const baseline = { ...rowOf("single", 100, 40, 100), listed: { shown: false } };
  expect(verdictOf([rowOf("cons@8", 800, 80, 100), baseline], 2).winner).toBe("cons@8");
});
