import fc from "fast-check";
import { expect, test } from "vitest";
import { holds } from "../../../test/support/seeded.js";
import { readList, readProgram, readQuestions, readVerdict } from "./reading.js";
import { checkPrompts, worded } from "./wording.js";

test.each([
  ["The sum is off.\nVerdict: wrong", "wrong"],
  ["**Verdict:** Correct.", "right"],
  ["Verdict: right\nBut wait.\nVerdict: WRONG", "wrong"],
  ["Verdict:\nincorrect", "wrong"],
  ["Verdict: not right", "wrong"],
  ["It adds up.\nVerdict (right or wrong): The answer is correct.", "right"],
  ["Wrong.", "wrong"],
  ["It fails.\n\n### Verdict\n\n**Wrong** ❌", "wrong"],
  ["**Final verdict:** The answer is **incorrect**.", "wrong"],
  ["Verdict: $\\boxed{\\text{right}}$", "right"],
  ["_Verdict_: ✅ `right`", "right"],
  ['{"verdict": "wrong"}', "wrong"],
  ["Verdict: wrong\n\nThe right product is 42.", "wrong"],
  ["Verdict: right\n\nTell me if you think this verdict is wrong.", "right"],
  ["My verdict is wrong.", "wrong"],
  ["**Correct.** Six sevens are 42.\n\nEach step holds.", "right"],
  ["The product is off by one.\n\n**Wrong**", "wrong"],
  ["Verdict: partly correct", undefined],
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

test.each([
  "Sure, shall we test it?\n\n1. What is 2**3?\n2. Who wrote Emma?\n\nShall I answer them?",
  "**1. What is 2**3?**\n**2. Who wrote Emma?**",
  "## Checks\n**Question 1:** What is 2**3?\n\n**Question 2:** Who wrote Emma?",
  "1. **What is 2**3?** (tests the power)\n2. **Who wrote Emma?**",
  "### 1. What is 2**3?\n### 2. Who wrote Emma?",
  "What is 2**3?\r\nWho wrote Emma?",
])("the questions of %j are read", (text) => expect(readQuestions(text)).toEqual(["What is 2**3?", "Who wrote Emma?"]));

test("a query keeps the quotes of its phrases, and a preamble is none", () => {
  expect(readList('Certainly! Try these.\n1. "Ada Lovelace" "Byron"')).toEqual(['"Ada Lovelace" "Byron"']);
});

test.each([
  ["We need:\n```\nsix sevens\n```\nSo:\n```python\nprint(6 * 7)\n```\nOutput:\n```\n42\n```", "print(6 * 7)"],
  ["```python\nprint(6 + 7)\n```\nNo, rather:\n```python\nprint(6 * 7)\n```", "print(6 * 7)"],
  ["```python\n6 * 7", "6 * 7"],
  ["x = 6\nprint(x * 7)", "x = 6\nprint(x * 7)"],
  ["It is fine.", undefined],
])("the program of %j is %j", (text, program) => expect(readProgram(text)).toBe(program));

test("LaTeX in a prompt is text", () => {
  const prompts = { critique: "{draft} \\begin{align} \\frac{apples}{pears} \\text{right}" };
  expect(checkPrompts(prompts)).toBe(prompts);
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
  [{ critique: "{Question}" }, /no place \{Question\}/],
  [{ critique: "{{ draft }}" }, /no place \{ draft \}/],
  [{ critique: "{notes}" }, /no place \{notes\}/],
  [{ revise: " " }, /must be a text/],
  [{ revise: 3 }, /must be a text/],
])("the prompts %j are refused", (prompts, message) => expect(() => checkPrompts(prompts)).toThrow(message));
