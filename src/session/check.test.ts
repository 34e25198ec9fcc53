import { expect, test } from "vitest";
import { QUESTION, watchedModel } from "../../test/support/runs.js";
import { loadModel, solve } from "../index.js";
import { scriptedModel } from "../testing.js";

const refusal = (code, advice) => ({ name: "InputError", code, message: expect.stringContaining(advice) });

test.each([
  [{ maxToken: 5 }, 'Did you mean "maxTokens"?'],
  [{ constructor: 5 }, "no option"],
  [{ maxTokens: 0 }, "maxTokens must be a whole number"],
  [{ maxTokens: "5" }, 'not "5"'],
  [{ maxTotalTokens: 1.5 }, "maxTotalTokens must be a whole number"],
  [{ temperature: Number.NaN }, "not NaN"],
  [{ temperature: null }, "temperature"],
  [{ topP: 0 }, "topP"],
  [{ topK: -1 }, "topK"],
  [{ minP: 2 }, "minP"],
  [{ seed: 2 ** 53 }, "seed"],
  [{ thinking: "off" }, "true or false"],
  [{ answerType: "integer" }, "number"],
  [{ choices: ["yes"] }, "two or more"],
  [{ choices: ["yes", "yes"] }, "different"],
  [{ choices: ["yes", " "] }, "non-empty"],
  [{ choices: ["A", "B"], answerType: "number" }, "choices"],
  [{ extract: /\d+/ }, "a function"],
  [{ signal: new AbortController() }, "AbortSignal"],
  [{ strategy: 8 }, "strategy"],
  [{ strategy: "cons@0" }, "from 1"],
  [{ model: " " }, "model"],
  [{ model: Promise.resolve() }, "await loadModel()"],
])("the options %o are refused before the model is used", async (options, advice) => {
  const model = watchedModel(["42"]);
  await expect(solve(QUESTION, { model, ...options })).rejects.toMatchObject(refusal("bad-option", advice));
  expect(model.prompts).toEqual([]);
});

test.each([[null], ["cons@8"], [[]]])("%j is no object of options", async (options) => {
  // The empty question would be refused next, so that a missed check loads no model.
  await expect(solve("", options)).rejects.toMatchObject(refusal("bad-option", "must be an object"));
});

test("an option that is undefined counts as absent", async () => {
  const options = { model: scriptedModel(["42"]), strategy: undefined, maxTokens: undefined, seed: undefined };
  expect((await solve(QUESTION, options)).answer).toBe("42");
});

test.each([
  ["", "empty"],
  [" \n", "empty"],
  [[], "empty"],
  [undefined, "must be a string"],
  [42, "must be a string"],
  [
    [
      { role: "user", content: "Hi" },
      { role: "robot", content: "Hi" },
    ],
    "Message 1",
  ],
  [[{ role: "user", content: ["Hi"] }], "Message 0"],
  [[{ role: "assistant", content: "Hi" }], "end with a user message"],
])("the question %j is refused", async (question, advice) => {
  const options = { model: scriptedModel(["42"]), system: "Be brief." };
  await expect(solve(question, options)).rejects.toMatchObject(refusal("bad-question", advice));
});

test("an enormous question is refused", async () => {
  const asked = solve("x".repeat(10_000_000), { model: scriptedModel(["42"]) });
  await expect(asked).rejects.toMatchObject(refusal("prompt-too-long", "Shorten"));
});

test.each([{ threads: 0 }, { device: "abacus" }, { cacheTokens: 10 }, { thread: 2 }])(
  "loadModel() refuses %j before it looks for the model",
  async (options) => {
    await expect(loadModel("./absent.gguf", options)).rejects.toMatchObject(
      refusal("bad-option", Object.keys(options)[0]),
    );
  },
);

test.each([[[]], ["42"]])("%j is no script", (script) => {
  expect(() => scriptedModel(script)).toThrow("non-empty array");
});
