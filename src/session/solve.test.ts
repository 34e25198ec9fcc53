import { expect, test } from "vitest";
import { QUESTION, watchedModel } from "../../test/support/runs.js";
import { sample, solve, vote } from "../index.js";
import { THINK_TAGS } from "../runtime/text/thinking.js";
import { scriptedModel } from "../testing.js";

const CONVERSATION = Object.freeze(
  [
    { role: "user", content: "Write a poem." },
    { role: "assistant", content: "Roses are red." },
    { role: "user", content: QUESTION },
  ].map(Object.freeze),
);

test("a result has the documented fields and survives JSON", async () => {
  const result = await solve(QUESTION, { model: scriptedModel(["It is 42"]), strategy: "cons@2", seed: 0 });
  const candidate = { text: "It is 42", answer: "42", tokens: 4, status: "finished", scores: {} };
  expect(result).toMatchObject({
    answer: "42",
    text: "It is 42",
    confidence: 1,
    confidenceKind: "share",
    tally: [{ answer: "42", count: 2, weight: 2 }],
    candidates: [candidate, candidate],
    usage: { cachedTokens: 0, generatedTokens: 8, verifierTokens: 0, chainTokens: 4, calls: 2, estimated: false },
    stopReason: "done",
    warnings: [],
    strategy: "cons@2",
    seed: 0,
    seconds: expect.any(Number),
  });
  expect(JSON.parse(JSON.stringify(result))).toStrictEqual(result);
});

test("the seed that a result reports repeats its draws", async () => {
  const [first, second] = [watchedModel(["42"]), watchedModel(["42"])];
  const { seed } = await solve(QUESTION, { model: first });
  await solve(QUESTION, { model: second, seed });
  expect(second.requests).toEqual(first.requests);
});

test("sampling comes from the call, then from the model", async () => {
  const model = watchedModel(["42"], { sampling: { temperature: 0.6, topK: 20, topP: 0.9 } });
  await solve(QUESTION, { model, strategy: "single", topK: 0, minP: 0.1 });
  expect(model.requests[0].sampling).toEqual({ temperature: 0.6, topK: 0, topP: 0.9, minP: 0.1 });
});

test("a conversation is sent in order, and its last message sets the answer type", async () => {
  const model = watchedModel(["It makes 42 in all."], { parameters: 1e8 });
  const { answer } = await solve(CONVERSATION, { model, system: "Be brief." });
  expect(answer).toBe("42");
  expect(model.prompts[0].messages).toEqual([
    { role: "system", content: "Be brief." },
    ...CONVERSATION.slice(0, 2),
    { role: "user", content: expect.stringContaining(QUESTION) },
  ]);
});

test.each([
  ["a small model", { parameters: 1e8 }, undefined, true],
  ["a small model that is told not to", { parameters: 1e8 }, false, false],
  ["a small model that thinks", { parameters: 1e8, thinking: THINK_TAGS }, undefined, false],
  ["a large model", { parameters: 8e9 }, undefined, false],
  ["a large model that is told to", { parameters: 8e9 }, true, true],
])("worked examples for %s", async (_, traits, examples, shown) => {
  const model = watchedModel(["42"], traits);
  await solve(QUESTION, { model, examples });
  expect(model.prompts[0].messages.some(({ role }) => role === "assistant")).toBe(shown);
});

test("choices make it a choice question", async () => {
  const model = scriptedModel(["The answer is: Positive", "The answer is: positive.", "The answer is: 7"]);
  const result = await solve("I loved it!", { model, strategy: "cons@3", choices: ["positive", "negative"] });
  expect(result.tally).toEqual([{ answer: "positive", count: 2, weight: 2 }]);
});

test("an open question gets one sample, and a vote that is forced on it gets a warning", async () => {
  const model = scriptedModel(["Roses are red.", "Violets are blue."]);
  expect(await solve("Write a poem.", { model })).toMatchObject({ answer: "Roses are red.", usage: { calls: 1 } });
  const { warnings } = await solve("Write a poem.", { model, strategy: "cons@2" });
  expect(warnings).toEqual([expect.stringContaining("set an answer type")]);
});

test("thinking is kept apart from the reply and gives no answer", async () => {
  const model = scriptedModel(["Is it \\boxed{41}? </think> It is 42"], { thinking: "template" });
  expect(await solve(QUESTION, { model })).toMatchObject({
    thinking: "Is it \\boxed{41}?",
    text: "It is 42",
    answer: "42",
  });
});

test("thinking can be turned off, and asking it of a model that cannot is a warning", async () => {
  const thinker = scriptedModel(["It is 42"], { thinking: "template" });
  expect(await solve(QUESTION, { model: thinker, thinking: false })).toMatchObject({ text: "It is 42", warnings: [] });
  const { warnings } = await solve(QUESTION, { model: scriptedModel(["42"]), thinking: true });
  expect(warnings).toEqual([expect.stringContaining("no thinking mode")]);
});

test("with an own extractor the question is untouched and answers vote as exact text", async () => {
  const model = watchedModel(["<42.0>", "<42>", "< 42 >", "<>", "42"]);
  const { tally } = await solve(QUESTION, { model, strategy: "cons@5", extract: (reply) => /<(.*)>/.exec(reply)?.[1] });
  expect(model.prompts[0].messages).toEqual([{ role: "user", content: QUESTION }]);
  expect(tally.map(({ answer, count }) => `${count} × ${answer}`)).toEqual(["2 × 42", "1 × 42.0"]);
});

test("an own extractor keeps the equivalence of a given answer type", async () => {
  const options = { strategy: "cons@2", answerType: "number", extract: (reply) => reply.slice(1) };
  expect((await solve(QUESTION, { model: scriptedModel(["#42", "#42.0"]), ...options })).confidence).toBe(1);
});

test("an extractor that returns a number is refused by name", async () => {
  await expect(solve(QUESTION, { model: scriptedModel(["42"]), extract: Number })).rejects.toMatchObject({
    code: "bad-option",
    message: expect.stringContaining("extract must return a string"),
  });
});

test("an own strategy can build on sample() and vote(), and is reported by its name", async () => {
  async function longest(run) {
    return vote(run, await sample(run, 3), { weight: ({ tokens }) => tokens });
  }
  const model = scriptedModel(["1", "1", "I am quite sure of 2"]);
  expect(await solve(QUESTION, { model, strategy: longest })).toMatchObject({ answer: "2", strategy: "longest" });
});

test("an own strategy need only return an answer and a text, and cannot write its own bill", async () => {
  const result = await solve(QUESTION, {
    model: scriptedModel(["one two"]),
    strategy: async (run) => ({ answer: "x", text: (await run.open().extend()).text, usage: { generatedTokens: 0 } }),
  });
  expect(result).toMatchObject({ strategy: "custom", confidence: null, tally: [], usage: { generatedTokens: 3 } });
});

test.each([
  [undefined, "value"],
  [{ answer: 42, text: "" }, "answer"],
  [{ answer: "42" }, "text"],
  [{ answer: "42", text: "", confidence: Number.NaN }, "confidence"],
])("a strategy that returns %j is told what is wrong", async (outcome, field) => {
  await expect(solve(QUESTION, { model: scriptedModel(["42"]), strategy: async () => outcome })).rejects.toMatchObject({
    code: "bad-strategy",
    message: expect.stringContaining(`wrong ${field}`),
  });
});

test("events tell the whole run in order", async () => {
  const events = [];
  const model = scriptedModel(["is 42", "42"]);
  await solve(QUESTION, { model, strategy: "cons@2", seed: 3, onEvent: (event) => events.push(event) });
  const [first, second] = events.filter(({ type }) => type === "extend").map(({ branch }) => branch);
  expect(events.filter(({ type }) => type === "fork")).toEqual(
    [1, 2].map((branch) => ({ type: "fork", branch, from: 0 })),
  );
  expect(events.filter(({ type }) => type === "release").map(({ branch }) => branch)).toEqual([2, 1, 0]);
  expect(events.filter(({ type }) => type !== "fork" && type !== "release")).toMatchObject([
    { type: "start", strategy: "cons@2", seed: 3 },
    { type: "extend" },
    { type: "extend" },
    { type: "token", branch: first, text: "is", generatedTokens: 1 },
    { type: "token", branch: second, text: "42", generatedTokens: 2 },
    { type: "token", branch: first, text: " 42", generatedTokens: 3 },
    { type: "token", branch: second, text: "", generatedTokens: 4 },
    { type: "segment", branch: second, finish: "end", tokens: 2 },
    { type: "token", branch: first, text: "", generatedTokens: 5 },
    { type: "segment", branch: first, finish: "end", tokens: 3 },
  ]);
});

test("an abort rejects with its reason", async () => {
  const controller = new AbortController();
  const model = scriptedModel(["42"]);
  const asked = solve(QUESTION, { model, signal: controller.signal });
  controller.abort("enough");
  await expect(asked).rejects.toBe("enough");
  expect(model.generatedTokens).toBe(0);
});

test("calls that overlap on one model keep their own replies and bills", async () => {
  const model = scriptedModel(({ messages }) => (messages[0].content.includes("6") ? "42" : "It is 4"));
  const results = await Promise.all(
    [QUESTION, "What is 2 + 2?"].map((text) => solve(text, { model, strategy: "cons@3" })),
  );
  expect(results).toMatchObject([
    { answer: "42", usage: { generatedTokens: 6 } },
    { answer: "4", usage: { generatedTokens: 12 } },
  ]);
});

test("one signal serves many calls at once without a warning of a leak", async () => {
  const warnings = [];
  const note = (warning) => warnings.push(warning.name);
  process.on("warning", note);
  const options = { model: scriptedModel(["The answer is: 1"]), signal: new AbortController().signal };
  await Promise.all(Array.from({ length: 20 }, () => solve("What is 1 times 1?", options)));
  process.off("warning", note);
  expect(warnings).toEqual([]);
});
