import fc from "fast-check";
import { expect, it } from "vitest";
import { jsonLines, parquet, saveFile } from "../../../test/support/data-files.js";
import { holds } from "../../../test/support/seeded.js";
import { readIfSolutions, readSolutions } from "./read-solutions.js";
import { shepherdLayout } from "./solution-layouts.js";

const rowsOf = async (rows: object[]) => (await readSolutions(saveFile("set.jsonl", jsonLines(rows)))).rows;
const row = { problem: "What is 3 + 4?", steps: ["3 + 4 = 8.", "The answer is 8."], label: 0 };
const read = { question: row.problem, steps: row.steps, delimiter: "\n\n", label: 0 };

it.each([
  ["set.json", JSON.stringify([row], null, 2)],
  ["set.jsonl", jsonLines([row])],
  ["set.parquet", parquet([row], { steps: "JSON" })],
  ["set.csv", 'Problem;Steps;Label\r\nWhat is 3 + 4?;"[""3 + 4 = 8."", ""The answer is 8.""]";0.0\r\n'],
  ["set.tsv", 'question\tsolution\tfirst_error\nWhat is 3 + 4?\t"3 + 4 = 8.\n \nThe answer is 8."\t0\n'],
])("reads %s", async (name, content) => {
  expect(await readSolutions(saveFile(name, content))).toMatchObject({ name: "set", rows: [read], warnings: [] });
});

it("cuts running text at lines where it has no blank one, and marks it by its answer", async () => {
  const responses = ["3 + 4 = 7.\r\nThe answer is 7.", "It is 8."];
  expect(await rowsOf(responses.map((response) => ({ question: "q", response, answer: 7 })))).toMatchObject([
    { steps: ["3 + 4 = 7.", "The answer is 7."], delimiter: "\n", gold: "7", correct: true, label: undefined },
    { steps: ["It is 8."], correct: false },
  ]);
});

it("moves a label past the empty steps that it drops, and says which rows have none", async () => {
  const rows = [
    { ...row, steps: ["a", " ", "b"], label: 2 },
    { ...row, steps: [], label: -1 },
  ];
  expect(await readSolutions(saveFile("set.jsonl", jsonLines(rows)))).toMatchObject({
    rows: [{ steps: ["a", "b"], label: 1 }],
    warnings: [expect.stringContaining("no step in 1 of its rows")],
  });
});

it("reads a typographic minus, and warns of a label that is left blank", async () => {
  const rows = ["−1", null].map((label) => ({ ...row, label }));
  expect(await readSolutions(saveFile("set.jsonl", jsonLines(rows)))).toMatchObject({
    rows: [{ label: -1 }, { label: undefined }],
    warnings: [expect.stringContaining("no label in 1 of its rows")],
  });
});

it("takes a benchmark's reference solutions for plain questions", async () => {
  const file = saveFile("math.jsonl", jsonLines([{ problem: "q", solution: "So 7.", answer: "7" }]));
  expect(await readIfSolutions(file)).toBeUndefined();
  await expect(readSolutions(file)).rejects.toThrow("holds no worked solutions");
});

it.each([
  [{ label: 2 }, "from 0 to 1, or -1"],
  [{ label: "first" }, "from 0 to 1, or -1"],
  [{ label: 0.5 }, "from 0 to 1, or -1"],
  [{ steps: "one, two" }, "a list of strings"],
  [{ steps: ["", "b"] }, "step that the label names is empty"],
  [{ problem: " " }, "question is empty"],
  [{ answer: "#N/A" }, "spreadsheet error"],
  [{ correct: "perhaps" }, "true or false"],
])("refuses %j, and names its line", async (change, problem) => {
  const reading = rowsOf([
    { ...row, correct: false },
    { ...row, ...change },
  ]);
  await expect(reading).rejects.toThrow(new RegExp(`line 2.*${problem}`));
});

it("follows PRM800K's chosen steps to the first that was rated wrong", async () => {
  const step = (chosen: number | null, ratings: number[], written?: string) => ({
    completions: ratings.map((rating, index) => ({ text: `try ${index} rated ${rating}`, rating })),
    chosen_completion: chosen,
    human_completion: written ? { text: written } : null,
  });
  const line = (...steps: object[]) => ({
    labeler: "x",
    question: { problem: "q", ground_truth_answer: "7" },
    label: { steps },
  });
  expect(await rowsOf([line(step(1, [-1, 1]), step(null, [-1, 1])), line(step(null, [0], "own"))])).toMatchObject([
    { steps: ["try 1 rated 1", "try 0 rated -1"], label: 1, gold: "7" },
    { steps: ["own"], label: -1 },
  ]);
});

it("finds Math-Shepherd's signs among the pluses and minuses of the steps", async () => {
  const written = (steps: [string, boolean][], tag: (sound: boolean) => string) =>
    `q ${steps.map(([text, sound], index) => `Step ${index + 1}: ${text} ${tag(sound)}`).join("\n")}`;
  const cells = (steps: [string, boolean][]) => ({
    input: written(steps, () => "ки"),
    label: written(steps, (sound) => (sound ? "+" : "-")),
  });
  const step = fc.tuple(fc.string({ unit: fc.constantFrom("+", "-", " ", "1", "😀") }), fc.boolean());
  holds(
    fc.property(fc.array(step, { minLength: 1 }), (steps) => {
      const fields = shepherdLayout((name) => cells(steps)[name]);
      expect([fields.steps.length, fields.label]).toEqual([steps.length, steps.findIndex(([, sound]) => !sound)]);
    }),
  );
  expect(await rowsOf([cells([["1 - 1", false]])])).toMatchObject([
    { question: "q", steps: ["Step 1: 1 - 1"], label: 0 },
  ]);
});
