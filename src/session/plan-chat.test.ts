import { expect, test } from "vitest";
import { scriptedModel } from "../testing.js";
import { execute } from "./execute.js";
import { planChat } from "./plan-chat.js";
import { openSession } from "./session.js";

const ASK = [{ role: "user", content: "What is 6 times 7?" }];
const tools = [{ name: "add" }, { name: "now" }];
const calls = (...all) => ({ toolCalls: all.map(([name, text]) => ({ name, arguments: text })) });
const chat = (replies, reply, options = {}, messages = ASK) =>
  execute(
    planChat(
      messages,
      reply,
      openSession({ model: scriptedModel(replies), strategy: `cons@${replies.length}`, ...options }),
    ),
  );

test("calls vote by name and canonical arguments, in any order", async () => {
  const first = calls(["add", '{"a":1,"b":2}'], ["now", ""]);
  const result = await chat([calls(["add", '{"a":2}']), first, calls(["now", "{}"], ["add", '{ "b": 2.0, "a": 1 }'])], {
    tools,
  });
  expect(result).toMatchObject({ ...first, answer: 'add({"a":1,"b":2})\nnow({})', confidence: 2 / 3, text: "" });
});

test("calls that differ only in a long id vote apart", async () => {
  const [a, b] = ["12345678901234567891", "12345678901234567892"].map((id) => calls(["add", `{"id":${id}}`]));
  expect(await chat([a, b, b], { tools })).toMatchObject({ ...b, confidence: 2 / 3 });
});

test.each([
  ["an unknown tool", calls(["sub", "{}"]), {}],
  ["broken JSON", calls(["add", '{"a":']), {}],
  ["arguments that are no object", calls(["add", "[1]"]), {}],
  ["a tool other than the named one", calls(["add", "{}"]), { toolChoice: { name: "now" } }],
  ["words where a call is required", "No.", { toolChoice: "required" }],
  ["two calls where one is allowed", calls(["add", "{}"], ["now", "{}"]), { parallelToolCalls: false }],
  [
    "arguments that break a strict schema",
    calls(["add", "{}"]),
    { tools: [{ name: "add", strict: true, parameters: { required: ["a"] } }, { name: "now" }] },
  ],
])("%s does not vote", async (_, bad, reply) => {
  const good = calls(["now", "{}"]);
  const result = await chat([bad, bad, good, bad, bad], { tools, ...reply }, { strategy: "cons@3" });
  expect(result).toMatchObject({ ...good, confidence: 1 / 3, usage: { calls: 5 } });
  expect(result.candidates[0].fault).toMatch(/tool|input/);
});

test("replies in words stand together against a call, and then vote by their answer", async () => {
  const call = calls(["now", "{}"]);
  const result = await chat([call, call, call, "It is 41.", "It is 42.", "I get 42.", "Maybe 40."], { tools });
  expect(result).toMatchObject({ answer: "42", text: "It is 42." });
  expect(result.toolCalls).toBeUndefined();
  expect(await chat([call, call, call, "It is 41.", "It is 42."], { tools })).toMatchObject(call);
});

test("with a response format, the text is exactly the JSON that won", async () => {
  const responseFormat = { schema: { type: "object", required: ["a"] } };
  const replies = ['{"b":1}', '{"b":1}', '{"b":1}', 'So:\n```json\n{"a": 1, "c": 2}\n```', '{"c":2,"a":1}', '{"a":3}'];
  expect(await chat(replies, { responseFormat })).toMatchObject({ text: '{"a": 1, "c": 2}', confidence: 1 / 3 });
});

const AFTER_TOOL = [
  ...ASK,
  { role: "assistant", content: "", toolCalls: [{ id: "1", name: "add", arguments: "{}" }] },
  { role: "tool", content: "42", toolCallId: "1" },
];

test.each([
  [ASK, { tools }, {}],
  [ASK, { responseFormat: {} }, {}],
  [AFTER_TOOL, {}, {}],
  [[{ role: "user", content: "", attachments: [{ type: "image_url" }] }], { stop: ["x"] }, { answerType: "free" }],
])("the conversation is sent untouched (%#)", async (messages, reply, options) => {
  const seen = [];
  const model = scriptedModel(({ prompt }) => seen.push(prompt) && "{}");
  await execute(planChat(messages, reply, openSession({ model, strategy: "single", examples: true, ...options })));
  expect(seen).toEqual([{ messages, ...reply }]);
});

test.each([
  [{ tools, toolChoice: { name: "sub" } }, /"sub", which is not among the tools/],
  [{ toolChoice: "required" }, /requires a tool/],
  [{ tools: [...tools, ...tools] }, /Two tools/],
  [{ responseFormat: { schema: { $ref: "other.json" } } }, /Nothing is fetched/],
])("refuses %j", (reply, message) => {
  expect(() => planChat(ASK, reply, openSession({}))).toThrow(message);
});

test.each([
  ["escalate", "reason", 1],
  ["save_note", "note", 1 / 3],
  ["send", "body", 1 / 3],
])("%s with a %s in different words has the confidence %d", async (name, argument, confidence) => {
  const texts = ["The parcel never came.", "She is still waiting for it.", "Nothing has arrived so far."];
  const replies = texts.map((text) => calls([name, JSON.stringify({ [argument]: text })]));
  expect(await chat(replies, { tools: [{ name }] })).toMatchObject({ confidence });
});

test("a reply that is cut off does not vote with half an answer", async () => {
  const cut = ["The answer is: 4", "2", " of", " course"];
  const result = await chat([cut, cut, ["42"]], {}, { maxTokens: 2 }, [{ role: "user", content: "Well?" }]);
  expect(result.candidates.map(({ answer }) => answer)).toEqual([null, null, "42"]);
});
