import { writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { saveFile } from "../../../test/support/data-files.js";
import { InputError } from "../../support/errors.js";
import { makeScorer } from "./scorer.js";
import { parseScorerSpec } from "./spec.js";

const question = (answer, more = {}) => ({ id: "q1", question: "Q?", answer, columns: { topic: "t" }, ...more });
const score = async (spec, answer, asked, helpers = {}) =>
  (await makeScorer(spec, helpers)).score({ answer, text: `So ${answer}` }, asked);

test.each([
  ["auto", "the Nile", "Nile", "text", 1],
  ["auto", "0.5", "1/2", "math", 1],
  ["exact", " Nile", "Nile", "text", 1],
  ["exact", "nile", "Nile", "text", 0],
  ["numeric", "1,000.0", "1000", "number", 1],
  ["numeric", "1001", "1000", "number", 0],
  ["numeric", "Add 2 and 5. The answer is 7.", "7", "free", 1],
  ["Maths", "2\\sqrt{2}", "\\sqrt{8}", "math", 1],
  ["choice", "(b)", "B", "choice", 1],
  ["choice", "A", "B", "choice", 0],
  ["f1", "The red red fox", "red fox cub den", "text", 4 / 7],
  ["f1", "yes it is", "yes", "text", 0],
  ["f1", "Yes.", "yes", "text", 1],
  ["hotpot-em", "the U.S.-Army", "usarmy", "text", 1],
  ["hotpot-em", "ça", "ç", "text", 0],
  ["json", '{"a":1.0,"b":{"c":[1,2],"d":"x"},"z":0}', '{"a":1,"b":{"c":[1,2],"d":"y"},"e":null}', "json", 0.5],
  ["json", '{"id":12345678901234567891}', '{"id":12345678901234567890}', "json", 0],
  ["json", "no object", '{"a":1}', "json", 0],
])("%s scores %j against %j", async (spec, answer, gold, type, expected) => {
  expect(await score(spec, answer, question(gold, { format: { type } }))).toBeCloseTo(expected);
});

test.each([
  ["Same value.\nVerdict: correct", 1],
  ["**Verdict:**\nIncorrect.", 0],
  ["<think>Verdict: correct</think>It differs. The verdict is: not correct", 0],
  ["Correct.", 1],
])("the judge's reply %j scores %d", async (reply, expected) => {
  const askModel = vi.fn(async () => reply);
  expect(await score("judge:Own/Model:Q4_0", "given", question("wanted"), { askModel })).toBe(expected);
  expect(askModel).toHaveBeenCalledWith("Own/Model:Q4_0", expect.stringMatching(/Q\?.*wanted.*given/s));
});

test.each([
  "",
  "It might be correct",
  "<think>Verdict: correct",
  "Verdict: correct or incorrect",
  '"Verdict: correct" or "Verdict: incorrect"',
])("the judge's reply %j is no verdict", async (reply) => {
  await expect(score("judge:m", "a", question("b"), { askModel: async () => reply })).rejects.toThrow(
    "no clear verdict",
  );
});

test("a scorer that cannot tell throws", async () => {
  await expect(score("json", "{}", question("Paris"))).rejects.toThrow("is not JSON");
  await expect(score("tests", "pass", question("Paris"))).rejects.toThrow("no tests");
});

test("tests hands the code over", async () => {
  const asked = question("def check(f): pass", { code: { prompt: "def f():", entryPoint: "f" } });
  const passesTests = vi.fn(async () => true);
  expect(await score("tests", "pass", asked, { passesTests })).toBe(1);
  expect(passesTests).toHaveBeenCalledWith(asked, "pass");
});

test("a module gets the row, and its id follows its content", async () => {
  const file = saveFile(
    "mine.mjs",
    'export default async (x) => [x.question, x.answer, x.text, x.gold, x.columns.topic].join() === "Q?,a,So a,b,t"',
  );
  const { id } = await makeScorer(file, {});
  expect(await score(file, "a", question("b"))).toBe(1);
  writeFileSync(file, "export default () => 0.25");
  expect((await makeScorer(file, {})).id).not.toBe(id);
  expect(await score(file, "a", question("b"))).toBe(0.25);
});

test.each([
  ["export default () => 2", "returned 2"],
  ["export default () => NaN", "returned NaN"],
  ["export default () => {}", "returned undefined"],
  ["export default () => { throw new Error('oops') }", 'threw on "q1": oops'],
  ["export const score = 1", "default export"],
  ["throw new Error('early')", "cannot be loaded"],
])("the module %j is refused", async (source, message) => {
  await expect(score(saveFile("bad.mjs", source), "a", question("b"))).rejects.toThrow(message);
});

test.each([
  ["exatc", 'Did you mean "exact"?'],
  ["jugde:own/model", 'Did you mean "judge:MODEL"?'],
  ["judge", "needs a model"],
  ["missing.mjs", "Check the path"],
  ["rouge-l", "Use one of auto"],
])("the spec %j is refused", (spec, message) => {
  expect(() => parseScorerSpec(spec)).toThrow(InputError);
  expect(() => parseScorerSpec(spec)).toThrow(message);
});
