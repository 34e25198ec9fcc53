import { expect, test } from "vitest";
import { jsonLines, saveFile } from "../../../test/support/data-files.js";
import { readTrials } from "../evaluation/trials.js";
import { labelledRows } from "../folder.js";
import { readSolutions } from "./read-solutions.js";

const problem = "What is the capital of Norway?";
const answer = ["Oslo", "Christiania"];
const REPLIES = ["Oslo", "Christiania", "Bergen"].map((city) => `The answer is: ${city}`);

test("a solution is right if it ends in any gold answer, and its labelled row keeps them all", async () => {
  const file = saveFile("a.jsonl", jsonLines(REPLIES.map((reply) => ({ problem, steps: [reply], answer }))));
  const { rows, warnings } = await readSolutions(file);
  expect(rows.map(({ correct }) => correct)).toEqual([true, true, false]);
  expect(warnings.join()).toContain("--gold-lists whole");
  expect((await readSolutions(file, { goldLists: "whole" })).rows.some(({ correct }) => correct)).toBe(false);
  const written = labelledRows([{ example: { solution: rows[0] }, verdict: -1, tokens: 0 }], "outcome", true);
  expect(JSON.parse(written).answer).toEqual(answer);
});

test("a verifier is tried on a pool with several gold answers", async () => {
  const samples = REPLIES.map((text) => ({ text, tokens: 5 }));
  const [trial] = await readTrials([saveFile("p.jsonl", jsonLines([{ question: problem, answer, samples }]))], {
    seed: 0,
  });
  expect(trial.questions[0].map(({ correct }) => correct)).toEqual([true, true, false]);
});
