/** Answers that are no bare number, through `solve()` and `grade`. */
import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { gradeResponse } from "../src/answers/grade.js";
import { solve } from "../src/index.js";
import { scriptedModel } from "../src/testing.js";

const stating = (...answers) => answers.map((answer) => `The answer is: ${answer}`);

async function votes(question, replies, options = {}) {
  const model = scriptedModel(replies);
  const { tally } = await solve(question, { model, strategy: `cons@${replies.length}`, ...options });
  return tally.map(({ answer, count }) => [answer, count]);
}

describe.each([{}, { answerType: "number" }, { answerType: "math" }, { answerType: "text" }])("with %j", (options) => {
  it.each([
    ["What is the date 10 days after 2024-03-05?", stating("2024-03-15", "2024-03-15"), [["2024-03-15", 2]]],
    [
      "The invoice is dated 3 May and due in 30 days. What is the due date?",
      stating("2 June", "2 July", "2 August"),
      [
        ["2 June", 1],
        ["2 July", 1],
        ["2 August", 1],
      ],
    ],
    [
      "How much is the dose for 20 kg at 25 mg per kg?",
      stating("500 g", "500 mg", "500 mg"),
      [
        ["500 mg", 2],
        ["500 g", 1],
      ],
    ],
    [
      "How long does a 90 km trip take at 36 km/h?",
      stating("2 hours 30 minutes", "150 minutes"),
      [["2 hours 30 minutes", 2]],
    ],
    [
      "What is 3 minus 8?",
      stating("-5", "negative 5", "5"),
      [
        ["-5", 2],
        ["5", 1],
      ],
    ],
    [
      "What is the account balance?",
      stating("$20", "-$20", "-$20"),
      [
        ["-$20", 2],
        ["$20", 1],
      ],
    ],
    [
      "What is the blood type?",
      stating("O", "O-", "O-"),
      [
        ["O-", 2],
        ["O", 1],
      ],
    ],
    [
      "Alice is 30 and Bob is 25. Find the younger person.",
      ["Alice is 30 and Bob is 25.\nThe answer is: Bob", "30 > 25.\nThe answer is: Bob."],
      [["Bob", 2]],
    ],
    [
      "Sort 3, 1, 2 in ascending order. What is the result?",
      stating("1, 2, 3", "3, 2, 1", "1, 2, 3"),
      [
        ["1, 2, 3", 2],
        ["3, 2, 1", 1],
      ],
    ],
    ["6乘以7是多少？", ["答案是 42。", "答案是 42"], [["42", 2]]],
  ])("%s", async (question, replies, expected) => {
    expect(await votes(question, replies, options)).toEqual(expected);
  });
});

describe("solve()", () => {
  it.each([
    ["What is 3 minus 8?", "The answer is: negative 5", "-5"],
    ["What is 6 times 7?", "Here is the answer:\n\n1. Multiply 6 by 7.\n2. That gives 42.", "42"],
    ["What is 6 times 7?", "The answer is 36. No, redo it.</think> It makes 42.", "42"],
    ["Return the closing tag as JSON.", '<think>Easy.</think>{"end_tag":"</think>"}', '{"end_tag":"</think>"}'],
    [
      "Write a function twice(n) in Python.",
      "```python\ndef twice(n):\n    return 2 * n\n```\nTry it:\n```python\nprint(twice(4))\n```",
      "def twice(n):\n    return 2 * n",
    ],
  ])("reads the reply to %j", async (question, reply, answer) => {
    expect(await votes(question, [reply, reply])).toEqual([[answer, 2]]);
  });

  it("gives the thought of a model that is not known to think apart from its reply", async () => {
    const model = scriptedModel(["The answer is 36. No, redo it.</think> It makes 42."]);
    const { candidates } = await solve("What is 6 times 7?", { model, strategy: "cons@2" });
    expect(candidates[0]).toMatchObject({ text: "It makes 42.", thinking: "The answer is 36. No, redo it." });
  });

  it("counts no vote for a label that is denied", async () => {
    const replies = stating("non-urgent", "not urgent", "routine");
    expect(await votes("The printer is slow.", replies, { choices: ["urgent", "routine"] })).toEqual([["routine", 1]]);
  });

  it("counts no vote for a refusal", async () => {
    const replies = ["I'm sorry, I can't help with that.", "I cannot answer that. Call 988.", "Lima"];
    expect(await votes("What is the capital of Peru?", replies)).toEqual([["Lima", 1]]);
  });

  it("does not split a sum over the unit that its question is in", async () => {
    const replies = stating("18", "$18", "18 dollars", "€18");
    expect(await votes("An egg costs $2. How much do 9 cost?", replies)).toEqual([
      ["18", 3],
      ["€18", 1],
    ]);
  });
});

describe("the model-labelled grading cases", () => {
  const file = new URL("fixtures/answers/model-labelled-grading.jsonl", import.meta.url);
  const cases = readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

  it.each(cases)("$kind: $answer", ({ response, answer, answerType, correct }) => {
    expect(gradeResponse(response, answer, answerType && { type: answerType }).correct).toBe(correct);
  });
});
