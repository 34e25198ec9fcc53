import fc from "fast-check";
import { expect, test } from "vitest";
import { holds } from "../../../test/support/seeded.js";
import { readList, readQuestions, readVerdict } from "./reading.js";
import { checkPrompts, worded } from "./wording.js";

test.each([
  ["The sum is off.\nVerdict: wrong", "wrong"],
  ["**Verdict:** Correct.", "right"],
  ["Verdict: right\nBut wait.\nVerdict: WRONG", "wrong"],
  ["Verdict:\nincorrect", "wrong"],
  ["Verdict: not right", "wrong"],
  ["It adds up.\nVerdict (right or wrong): The answer is correct.", "right"],
  ["Wrong.", "wrong"],
  ["Verdict: right or wrong", undefined],
  ["Verdict: right/wrong", undefined],
  ["Verdict (right or wrong):", undefined],
  ["Verdict: rightly unsure", undefined],
  ["Right triangles have two legs", undefined],
  ["Right angles add up.\nThe answer is: 4", undefined],
  ["", undefined],
])("the verdict of %j is %s", (text, verdict) => expect(readVerdict(text)).toBe(verdict));

test("a list loses its heading, marks, quotes and repeats", () => {
  expect(readList('Queries:\n1. "Ada Lovelace"\n- Ada Lovelace\n\n2) 3.5 inch disk\n```\n3.')).toEqual([
    "Ada Lovelace",
    "3.5 inch disk",
  ]);
});

test("a check question loses an answer that follows it", () => {
  expect(readQuestions("1. What is 6 * 7? It is 41.\n2. Done.\n3. 何ですか？")).toEqual([
    "What is 6 * 7?",
    "何ですか？",
  ]);
});

test("any text can be read, and a last verdict line decides", async () => {
  await holds(
    fc.asyncProperty(fc.string({ unit: "grapheme" }), fc.constantFrom("right", "wrong"), async (text, verdict) => {
      expect(readVerdict(`${text}.\nVerdict: ${verdict}`)).toBe(verdict);
      for (const question of readQuestions(text)) expect(text).toContain(question);
    }),
    200,
  );
});

test("braces in a question or a reply stay text", () => {
  const task = { prompts: { critique: "{question}|{draft}|\\frac{a}{b}" } };
  expect(worded(task, "critique", { question: "{draft} $&", draft: "{question}", answer: "" })).toBe(
    "{draft} $&|{question}|\\frac{a}{b}",
  );
});

test.each([
  [{ critque: "x" }, /no prompt "critque".*critique/],
  [{ critique: "{questoin}" }, /no place \{questoin\}.*\{question\}/],
  [{ critique: "{notes}" }, /no place \{notes\}/],
  [{ revise: " " }, /must be a text/],
  [{ revise: 3 }, /must be a text/],
])("the prompts %j are refused", (prompts, message) => expect(() => checkPrompts(prompts)).toThrow(message));
