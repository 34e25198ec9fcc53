import { expect, test } from "vitest";
import { tally } from "./tally.js";

const anyCase = (answer) => answer.toLowerCase();
const ballotsOf = (...answers) => answers.map((answer) => ({ answer }));

test("equivalent answers vote together under their first spelling, and a blank casts no vote", () => {
  expect(tally(ballotsOf("b", "A", null, "a", null, null), anyCase)).toEqual([
    { answer: "A", count: 2, weight: 2, ballots: [1, 3] },
    { answer: "b", count: 1, weight: 1, ballots: [0] },
  ]);
});

test("a tie goes to the answer that came first, even when answers look like array indices", () => {
  expect(tally(ballotsOf("9", "1", "1", "9"), anyCase).map(({ answer }) => answer)).toEqual(["9", "1"]);
});

test("weight decides, not count", () => {
  const ballots = [..."AABBB"].map((answer, rank) => ({ answer, weight: 5 - rank }));
  expect(tally(ballots.reverse(), anyCase)).toMatchObject([
    { answer: "A", count: 2, weight: 9 },
    { answer: "B", count: 3, weight: 6 },
  ]);
});

test("any string can be an answer", () => {
  expect(tally(ballotsOf("__proto__", "constructor", ""), anyCase).map(({ count }) => count)).toEqual([1, 1, 1]);
});
