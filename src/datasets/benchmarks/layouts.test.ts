import { expect, test } from "vitest";
import { jsonLines, saveFile } from "../../../test/support/data-files.js";
import { loadDataset } from "../load.js";

const load = (rows, options = {}, name = "test.jsonl") => loadDataset(saveFile(name, jsonLines(rows)), options);

const PICK = "Pick.\n(A) red\n(B) blue";
const PASSAGE = "Ann: Ann rows. She sings.\n\nQuestion: Who rows?";
const HOTPOT = {
  question: "Who rows?",
  answer: "Ann",
  supporting_facts: [["Ann", 0]],
  context: [["Ann", ["Ann rows.", " She sings."]]],
};
const SVAMP = { ID: "s1", Body: "Al has 5.", Question: "How many?", Equation: "5", Answer: "5.0" };
const MATH = { problem: "Halve 1.", solution: "s", answer: "\\frac12", subject: "Algebra", level: 1, unique_id: "m1" };
const OPTIONS = [
  { label: "A", text: "red" },
  { label: "B", text: "blue" },
];

test.each([
  ["GSM8K", { question: "Sum?", answer: "So 1,200.\n#### 1,200" }, ["Sum?", "1200", "number", "numeric"]],
  ["MATH-500", MATH, ["Halve 1.", "\\frac12", "math", "math"]],
  [
    "AIME 2024",
    { ID: "2024-II-4", Problem: "Find n.", Solution: "s", Answer: "025" },
    ["Find n.", "25", "number", "numeric"],
  ],
  [
    "MathArena",
    { problem_idx: 1, problem: "Find n.", answer: 7, problem_type: ["x"] },
    ["Find n.", "7", "math", "math"],
  ],
  [
    "the viewer's rows",
    { features: [{ name: "problem" }], rows: [{ row_idx: 0, row: MATH, truncated_cells: [] }] },
    ["Halve 1.", "\\frac12", "math", "math"],
  ],
  ["SVAMP", SVAMP, ["Al has 5. How many?", "5", "number", "numeric"]],
  ["MultiArith", { iIndex: 0, sQuestion: " Sum? ", lSolutions: [39] }, ["Sum?", "39", "number", "numeric"]],
  ["hub MultiArith", { question: " Sum? ", final_ans: "39" }, ["Sum?", "39", "number", "numeric"]],
  [
    "AQuA",
    { question: "Pick.", options: ["A)A)red", "B) blue"], rationale: "r", correct: "B" },
    [PICK, "B", "choice", "choice"],
  ],
  ["CommonsenseQA", { answerKey: "B", question: { stem: "Pick.", choices: OPTIONS } }, [PICK, "B", "choice", "choice"]],
  [
    "ARC",
    { question: "Pick.", choices: { text: ["red", "blue"], label: ["1", "2"] }, answerKey: "2" },
    [PICK, "B", "choice", "choice"],
  ],
  ["HotpotQA", HOTPOT, [PASSAGE, "Ann", "text", "f1"]],
  [
    "hub HotpotQA",
    { ...HOTPOT, context: { title: ["Ann"], sentences: [["Ann rows.", " She sings."]] } },
    [PASSAGE, "Ann", "text", "f1"],
  ],
])("%s is recognised", async (_, row, expected) => {
  const {
    questions: [one],
    scorer,
  } = await load([row]);
  expect([one.question, one.answer, one.format.type, scorer]).toEqual(expected);
});

test("a contest's plain copy is known by its file name", async () => {
  const rows = [{ question: "Find n.", answer: "7" }];
  const scorerOf = async (name) => (await load(rows, {}, name)).scorer;
  expect(await Promise.all(["aime_2025.jsonl", "hmmt25.jsonl", "claimed.jsonl"].map(scorerOf))).toEqual([
    "numeric",
    "math",
    "auto",
  ]);
});

test("HumanEval keeps its tests out of the question", async () => {
  const row = {
    task_id: "H/0",
    prompt: "\ndef one():\n",
    entry_point: "one",
    canonical_solution: " return 1",
    test: "\ndef check(f): pass\n",
  };
  const {
    questions: [one],
    scorer,
  } = await load([row]);
  expect(one).toMatchObject({
    id: "H/0",
    answer: row.test,
    format: { type: "code" },
    code: { prompt: row.prompt, entryPoint: "one" },
  });
  expect([one.question.split("\n\n")[1], scorer]).toEqual(["```python\ndef one():\n```", "tests"]);
});

test("GPQA's order depends on the question, not on which option is right", async () => {
  const rows = (texts) =>
    Array.from({ length: 40 }, (_, index) => ({
      "Pre-Revision Question": "Old.",
      Question: `Made-up question ${index}?`,
      "Correct Answer": texts[0],
      "Incorrect Answer 1": texts[1],
      "Incorrect Answer 2": texts[2],
      "Incorrect Answer 3": texts[3],
    }));
  const { questions } = await load(rows("ABCD"));
  expect(questions.every(({ answer, format }) => format.options[answer] === "A")).toBe(true);
  expect(new Set(questions.map(({ answer }) => answer)).size).toBe(4);
  const reversed = await load(rows("DCBA"));
  expect(reversed.questions.map(({ question }) => question)).toEqual(questions.map(({ question }) => question));
});

test("a template wraps a benchmark's question, and cannot show its solution", async () => {
  const worded = async (row, template) => (await load([row], { template })).questions[0].question;
  expect(await worded(SVAMP, "Q: {question}")).toBe("Q: Al has 5. How many?");
  expect(await worded(SVAMP, "{question} {body}")).toBe("How many? Al has 5.");
  expect(await worded(MATH, "{subject}: {question}")).toBe("Algebra: Halve 1.");
  await expect(worded(MATH, "{problem} {solution}")).rejects.toThrow("show the model the answer");
});

test("naming another column reads the file as the user's own", async () => {
  const { questions, scorer } = await load([HOTPOT], { questionColumn: "answer", answerColumn: "question" });
  expect([questions[0].question, scorer]).toEqual(["Ann", "auto"]);
});

test("a broken row is refused with its line", async () => {
  await expect(load([HOTPOT, { ...HOTPOT, context: [1] }])).rejects.toThrow(/line 2: "context" is not in the form/);
});
