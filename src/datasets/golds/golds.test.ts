import fc from "fast-check";
import { expect, test } from "vitest";
import { parquet, saveFile } from "../../../test/support/data-files.js";
import { holds } from "../../../test/support/seeded.js";
import { loadDataset } from "../load.js";
import { makeScorer } from "../scorers/scorer.js";
import { goldsOf } from "./gold.js";
import { readGolds } from "./read-golds.js";

const CAPITAL = "What is the capital of Norway?";
const OSLO = ["Oslo", "Christiania"];

function read(text, { column = "answer", goldLists, ...cell } = {}) {
  const { golds, warnings } = readGolds([{ text, line: 2, ...cell }], { name: column, goldLists });
  return { golds: goldsOf(golds[0]), warning: warnings.join() };
}

test.each([
  "['Oslo', 'Christiania']",
  '["Oslo","Christiania"]',
  "['Oslo' 'Christiania']",
  "['Oslo'\n 'Christiania']",
  "[“Oslo”, “Christiania”]",
  "[Oslo, Christiania]",
  "('Oslo', 'Christiania')",
  "{'Oslo', 'Christiania'}",
  "[u'Oslo', u'Christiania']",
  '["Oslo", null, "Christiania", "Oslo", " "]',
  '{"text":["Oslo","Christiania"],"answer_start":[3,40]}',
  '[{"answer_start":3,"text":"Oslo"},{"answer_start":40,"text":"Christiania"}]',
  "{'text': array(['Oslo', 'Christiania'], dtype=object), 'answer_start': array([ 3, 40], dtype=int32)}",
  '{"aliases":["Christiania","Oslo"],"value":"Oslo","type":"WikipediaEntity"}',
])("%s lists two right answers", (text) => {
  expect(read(text, { question: CAPITAL }).golds).toEqual(OSLO);
});

test.each([
  ["[2, 7]", {}],
  ["[2, 7)", {}],
  ["(2, 7)", {}],
  ["{2, 7}", {}],
  ["('a', 7)", {}],
  ["(A) Oslo", {}],
  ["[-\\infty, \\frac{1}{2}]", {}],
  ["[a, b]", {}],
  ["[]", {}],
  ["[citation needed]", {}],
  ["[1, 2] and [3, 4]", {}],
  ["[[1, 2], [3, 4]]", { nested: true }],
  ['{"text":"Oslo"}', { nested: true }],
  ["[1, 2, 3]", { nested: true, question: "Sort 3, 1, 2. What is the result?" }],
  ["['ant', 'bee']", { question: "Put bee and ant in alphabetical order." }],
  ['["a","b"]', { nested: true, format: { type: "json" } }],
  ["['Oslo', 'Christiania']", { goldLists: "whole" }],
])("%s is one answer (%j)", (text, how) => {
  expect(read(text, how).golds).toEqual([text]);
});

test.each([
  ['[12,"twelve"]', { nested: true }, ["12", "twelve"]],
  ["[9007199254740993]", { nested: true }, ["9007199254740993"]],
  ["['Oslo']", {}, ["Oslo"]],
  ["[2,-2]", { nested: true, column: "answers" }, ["2", "-2"]],
  ["[2, -2]", { format: { type: "number" } }, ["2", "-2"]],
  ["[2,-2]", { nested: true, question: "Give one square root of 4." }, ["2", "-2"]],
  ["[2, 7]", { goldLists: "any" }, ["2", "7"]],
  ['[{"a":1},{"a":2}]', { goldLists: "any", format: { type: "json" } }, ['{"a":1}', '{"a":2}']],
  ["[100,200]", { nested: true, goldLists: "whole" }, ["[100, 200]"]],
])("%s (%j) gives %j", (text, how, golds) => {
  expect(read(text, how).golds).toEqual(golds);
});

test("a reading that nothing confirms is told, and one that could well be either is refused", () => {
  expect(read("['Oslo', 'Christiania']").warning).toContain("add --gold-lists whole");
  expect(read("[2, 7]").warning).toContain("add --gold-lists any");
  expect(read("['Oslo', 'Christiania']", { goldLists: "any" }).warning).toBe("");
  expect(read("[2, 7]", { format: { type: "math" } }).warning).toBe("");
  const either = /could be several right answers or one\. Add --gold-lists any .* --gold-lists whole/;
  expect(() => read("[1,2,3]", { nested: true, format: { type: "number", guessed: true } })).toThrow(either);
  expect(() => read("['Ann', 'Bo', 'Cy']", { question: "Sortiere Cy, Ann und Bo." })).toThrow(either);
  expect(() => read('{"text":[],"answer_start":[]}')).toThrow(/lists no answer/);
});

test("any texts come back from their JSON list, and no cell makes the reader fail by itself", () => {
  const text = fc.string({ unit: fc.constantFrom(..."ab'\"\\[]{},:é😀"), minLength: 1 });
  holds(
    fc.property(fc.uniqueArray(text, { minLength: 1 }), text, (all, cell) => {
      expect(read(JSON.stringify(all), { goldLists: "any" }).golds).toEqual(all);
      expect(read(`[${cell}`, { goldLists: "whole" }).golds).toEqual([`[${cell}`]);
    }),
  );
  expect(read("[".repeat(500_000)).golds[0]).toHaveLength(500_000);
});

test.each([
  ["rows", () => [{ question: CAPITAL, answer: OSLO }]],
  ["CSV", () => saveFile("a.csv", `question,answer\n${CAPITAL},"['Oslo', 'Christiania']"\n`)],
  ["JSON Lines", () => saveFile("a.jsonl", JSON.stringify({ question: CAPITAL, answer: OSLO }))],
  ["SQuAD", () => [{ question: CAPITAL, answers: { text: OSLO, answer_start: [1, 9] } }]],
  ["flattened SQuAD", () => [{ question: CAPITAL, "answers.text": OSLO, "answers.answer_start": [1, 9] }]],
  ["Parquet", () => saveFile("a.parquet", parquet([{ question: CAPITAL, answer: OSLO }]))],
])("a dataset from %s has them", async (_, source) => {
  expect((await loadDataset(source())).questions[0].golds).toEqual(OSLO);
});

test("several right options become their letters", async () => {
  const rows = [{ question: "Which is a fruit?", options: ["pear", "oak", "fig"], answer: ["fig", "pear"] }];
  expect((await loadDataset(rows)).questions[0].golds).toEqual(["C", "A"]);
});

test.each([
  ["auto", OSLO, "christiania", "Bergen"],
  ["exact", OSLO, "Christiania", "Oslo | Christiania"],
  ["f1", OSLO, "Christiania", "Bergen"],
  ["hotpot-em", OSLO, "the Christiania", "Bergen"],
  ["numeric", ["2", "-2"], "-2.0", "3"],
  ["math", ["2", "\\frac12"], "0.5", "3"],
  ["choice", ["A", "C"], "C", "B"],
  ["json", ['{"a":1}', '{"a":2}'], '{"a":2}', '{"a":3}'],
  ["./same.mjs", OSLO, "Christiania", "Bergen"],
])("the scorer %s takes any of %j", async (name, answer, right, wrong) => {
  const spec = name.endsWith(".mjs") ? saveFile("same.mjs", "export default (s) => s.answer === s.gold;") : name;
  const [question] = (await loadDataset([{ question: CAPITAL, answer }])).questions;
  const scorer = await makeScorer(spec, {});
  const score = (given) => scorer.score({ answer: given, text: "" }, question);
  expect([await score(right), await score(wrong)]).toEqual([1, 0]);
});

test("a judge is shown them all at once", async () => {
  const prompts = [];
  const askModel = async (_, prompt) => prompts.push(prompt) && "Verdict: correct";
  const [question] = (await loadDataset([{ question: CAPITAL, answer: OSLO }])).questions;
  await (await makeScorer("judge:m", { askModel })).score({ answer: "Oslo", text: "" }, question);
  expect(prompts).toEqual([expect.stringContaining("by itself:\n- Oslo\n- Christiania\n</reference>")]);
});
