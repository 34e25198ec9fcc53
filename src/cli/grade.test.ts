import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { grade } from "./grade.js";

const folder = mkdtempSync(join(tmpdir(), "thinkfold-grade-"));
afterAll(() => rmSync(folder, { recursive: true }));

async function output(content, flags = {}) {
  const file = join(folder, "replies.csv");
  writeFileSync(file, content);
  const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  try {
    await grade(file, flags);
    return write.mock.calls.map(([text]) => text).join("");
  } finally {
    write.mockRestore();
  }
}

const json = async (content, flags = {}) => JSON.parse(await output(content, { ...flags, json: true }));

const REPLIES = 'response,answer\n"6 times 7.\nThe answer is 42.",42\nThe answer is 8.,9\n,3\nThe answer is 5,5\n';

test("--json gives every row in order, and an empty response counts against the accuracy", async () => {
  expect(await json(REPLIES)).toEqual({
    rows: [
      { extracted: "42", correct: true },
      { extracted: "8", correct: false },
      { extracted: null, correct: false },
      { extracted: "5", correct: true },
    ],
    accuracy: 0.5,
  });
});

test("the report lists the wrong rows by line, then the totals", async () => {
  expect((await output(REPLIES)).split("\n")).toEqual([
    "Wrong rows:",
    "Line  Extracted    Gold",
    "   4  8            9",
    "   5  (no answer)  3",
    "",
    "Accuracy 50.0%: 2 of 4 right, 1 with no answer.",
    "",
  ]);
});

test("with nothing wrong, the report is one line", async () => {
  expect(await output("response,answer\n1,1")).toBe("Accuracy 100.0%: 1 of 1 right, 0 with no answer.\n");
});

test("the report stays short", async () => {
  const report = await output(`response,answer\n${`1,${"2".repeat(500)}\n`.repeat(50)}`);
  expect(report.match(/2…/g)).toHaveLength(20);
  expect(report).toContain("and 30 more");
});

test.each([true, false])("control characters never reach the terminal (json: %s)", async (asJson) => {
  const row = { response: "a\x1b]0;title\x07\x7f\x85\u202e\rb", answer: "c\x1b[2J\x9b\b\nd" };
  const report = await output(JSON.stringify(row), { json: asJson, answerType: "free" });
  expect(report).toContain("\\u007f");
  expect(report.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
});

test("colour codes and NUL padding are not taken for the answer", async () => {
  expect((await json("response,answer\nIt is \x1b[31m12\x1b[0m\0,12\0")).rows).toEqual([
    { extracted: "12", correct: true },
  ]);
});

test("no-break spaces are spaces", async () => {
  const { rows } = await json("response,answer\nThe answer is: New York,New York".replaceAll(" ", "\u00a0"));
  expect(rows).toEqual([{ extracted: "New York", correct: true }]);
});

test("a large JSON integer is graded by its exact digits", async () => {
  const row = (reply) => `{"response": "The answer is ${reply}", "answer": 9007199254740993}\n`;
  const { rows } = await json(row("9007199254740993") + row("9007199254740992"));
  expect(rows.map(({ correct }) => correct)).toEqual([true, false]);
});

test("flags name the columns, and --choices implies the choice type", async () => {
  const flags = { responseColumn: "Model output", answerColumn: "label", choices: ["positive", "negative"] };
  expect((await json("model_output,label\nThe answer is negative.,negative", flags)).accuracy).toBe(1);
});

test("the json answer type takes an object as the gold answer", async () => {
  const row = { response: '{"b": 2, "a": 1}', answer: { a: 1, b: 2 } };
  expect((await json(JSON.stringify(row), { answerType: "json" })).accuracy).toBe(1);
});

test.each([
  [{ responseColumn: "Answer" }, "bad-option"],
  [{ answerType: "number", choices: ["A", "B"] }, "bad-option"],
  [{ answerColumn: "gold" }, "bad-file"],
])("%j is refused", async (flags, code) => {
  await expect(output(REPLIES, flags)).rejects.toMatchObject({ name: "InputError", code });
});

const marks = async (content, flags) => (await json(content, flags)).rows.map(({ correct }) => correct);

test.each([
  ["a JSON array", (response) => JSON.stringify({ response, answer: ["Oslo", "Christiania"] }), ""],
  ["Python's list in a cell", (response) => `${response},"['Oslo', 'Christiania']"`, "response,answer\n"],
])("any of the gold answers in %s is right", async (_, row, header) => {
  const rows = ["Oslo", "Christiania", "Bergen"].map((city) => row(`The answer is ${city}.`));
  expect(await marks(header + rows.join("\n"))).toEqual([true, true, false]);
});

test("a list that the question asks for is one answer, and a list that could be either is refused", async () => {
  const row = { response: "The answer is: fig", answer: ["fig", "pear"] };
  expect(await marks(JSON.stringify({ ...row, question: "Sort pear and fig." }))).toEqual([false]);
  expect(await marks(JSON.stringify({ ...row, response: "The answer is: fig, pear" }), { goldLists: "whole" })).toEqual(
    [true],
  );
  const numbers = JSON.stringify({ response: "The answer is 2", answer: [1, 2] });
  await expect(output(numbers)).rejects.toThrow(/replies.csv, line 1: .*--gold-lists/);
  expect(await marks(numbers, { goldLists: "any" })).toEqual([true]);
  expect(await marks(numbers, { goldLists: "whole" })).toEqual([false]);
});

test("a Windows-1251 file is graded under --encoding, and refused without it", async () => {
  const city = "\xcc\xee\xf1\xea\xe2\xe0";
  const content = Buffer.from(`response,answer\nThe answer is ${city},${city}\n`, "latin1");
  expect((await json(content, { encoding: "windows-1251" })).rows).toEqual([{ extracted: "Москва", correct: true }]);
  await expect(output(content)).rejects.toThrow(/line 2: .*--encoding/);
});
