import { expect, test } from "vitest";
import { taskOf } from "../../test/support/runs.js";
import { vote } from "./vote.js";

const run = { task: taskOf({ type: "number" }) };
const candidatesOf = (...answers) =>
  answers.map((answer, index) => ({ text: `reply ${index}`, answer, tokens: 1, status: "finished", scores: {} }));

test("equal values vote together, and blanks lower the confidence", () => {
  expect(vote(run, candidatesOf("3", "0.5", null, "1/2"))).toMatchObject({
    answer: "0.5",
    text: "reply 1",
    confidence: 0.5,
    tally: [
      { answer: "0.5", count: 2, weight: 2 },
      { answer: "3", count: 1, weight: 1 },
    ],
  });
});

test("a finished reply is shown before a cut-off one with the same answer", () => {
  const [first, second] = candidatesOf("1", "1");
  const candidates = [
    { ...first, status: "cut-off", thinking: "lost" },
    { ...second, thinking: "whole" },
  ];
  expect(vote(run, candidates)).toMatchObject({ text: "reply 1", thinking: "whole" });
});

test.each([
  [["1"], { answer: "1", text: "reply 0" }],
  [[null, null], { answer: null, text: "reply 0", tally: [] }],
  [[], { answer: null, text: "", tally: [] }],
])("the answers %j give no confidence", (answers, outcome) => {
  expect(vote(run, candidatesOf(...answers))).toMatchObject({ ...outcome, confidence: null });
});

test("only the voters count and their order breaks ties, and the rest are reported as dropped", () => {
  const candidates = candidatesOf("1", "1", "2");
  const outcome = vote(run, candidates, { voters: [candidates[2], candidates[0]] });
  expect(outcome).toMatchObject({ answer: "2", text: "reply 2", confidence: 0.5 });
  expect(outcome.candidates.map(({ status }) => status)).toEqual(["finished", "dropped", "finished"]);
});

test("with weights, the confidence is the winner's share of the weight", () => {
  const candidates = candidatesOf("1", "1", "6");
  expect(vote(run, candidates, { weight: ({ answer }) => Number(answer) })).toMatchObject({
    answer: "6",
    confidence: 0.75,
  });
  expect(vote(run, candidates, { weight: () => 0 }).confidence).toBeNull();
});
