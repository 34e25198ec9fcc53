import { expect, test } from "vitest";
import { QUESTION, watchedModel } from "../../../test/support/runs.js";
import { solve } from "../../index.js";
import { scriptedModel } from "../../testing.js";

test.each(["single", "greedy"])("%s makes one sample and claims no confidence", async (strategy) => {
  const model = scriptedModel(["6 * 7 = 42. The answer is: 42", "The answer is: 1"]);
  expect(await solve(QUESTION, { model, strategy })).toMatchObject({
    answer: "42",
    confidence: null,
    candidates: [{ status: "finished", tokens: 10 }],
    usage: { generatedTokens: 10, calls: 1 },
  });
});

test.each([
  ["greedy", 0],
  ["single", 0.9],
  ["single:temperature=0", 0],
  ["direct", 0.9],
  ["direct:temperature=0.2", 0.2],
])("%s samples at %d when the run's temperature is 0.9", async (strategy, temperature) => {
  const model = watchedModel([" 42"]);
  await solve(QUESTION, { model, strategy, temperature: 0.9 });
  expect(model.requests).toMatchObject([{ sampling: { temperature } }]);
});

test("single is the first draw of cons with the same seed", async () => {
  const model = watchedModel(["42"]);
  await solve(QUESTION, { model, strategy: "single", seed: 5 });
  await solve(QUESTION, { model, strategy: "cons@2", seed: 5 });
  const [single, first, second] = model.requests;
  expect({ ...single, together: true }).toEqual(first);
  expect(second.seed).not.toBe(first.seed);
});

test("direct starts the reply with the cue and leaves no room to reason or think", async () => {
  const model = watchedModel(({ text }) => (text === "The answer is:" ? " 42\nBecause 6 * 7 is 41" : "Let me see"));
  expect(await solve(QUESTION, { model, strategy: "direct", thinking: true })).toMatchObject({
    answer: "42",
    text: "The answer is: 42",
    candidates: [{ status: "finished", tokens: 2 }],
  });
  expect(model.prompts).toMatchObject([{ thinking: false }]);
});

test("no-think reasons with thinking off, in a run that thinks", async () => {
  const script = ({ prompt }) => `${prompt.thinking ? "Hm.</think>" : "6 * 7 = 42\n"}The answer is: 42`;
  const ask = (strategy) =>
    solve(QUESTION, { model: scriptedModel(script, { thinking: "template" }), strategy, thinking: true });
  const [off, on] = [await ask("no-think"), await ask("single")];
  expect([off.text, off.thinking, on.thinking]).toEqual(["6 * 7 = 42\nThe answer is: 42", undefined, "Hm."]);
});

test("direct takes the whole reply where the answer is long", async () => {
  const model = scriptedModel(["Line one.\nLine two."]);
  expect((await solve("Write a poem.", { model, strategy: "direct" })).answer).toBe("Line one.\nLine two.");
});
