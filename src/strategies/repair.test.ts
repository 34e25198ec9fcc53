import fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod";
import { loopback } from "../../test/support/loopback.js";
import { holds } from "../../test/support/seeded.js";
import { solve } from "../index.js";
import { execute } from "../session/execute.js";
import { planChat } from "../session/plan-chat.js";
import { openSession } from "../session/session.js";
import { scriptedModel } from "../testing.js";

const schema = { type: "object", properties: { age: { type: "integer" } }, required: ["age"] };
const [BAD, GOOD] = ['{"age": "seven"}', '{"age": 7}'];
const isRepair = (messages) => messages.some(({ role }) => role === "assistant");
const mending = (repaired = GOOD) => scriptedModel(({ messages }) => (isRepair(messages) ? repaired : BAD));

test.each([
  [schema, 'age: Instance type "string" is invalid. Expected "integer".'],
  [z.object({ age: z.int() }), "age: Invalid input: expected number, received string."],
])(
  "the model is shown its reply and the validator's message, and both replies are charged (%#)",
  async (one, fault) => {
    const seen = [];
    const model = scriptedModel(({ messages }) => seen.push(messages) && (isRepair(messages) ? GOOD : BAD));
    const result = await solve("How old?", { schema: one, model, strategy: "single" });
    expect(seen[1]).toEqual([
      ...seen[0],
      { role: "assistant", content: BAD },
      { role: "user", content: expect.stringContaining(fault) },
    ]);
    expect(result).toMatchObject({ answer: { age: 7 }, text: GOOD, warnings: [], candidates: [{ tokens: 6 }] });
    expect([result.usage.generatedTokens, model.generatedTokens]).toEqual([6, 6]);
  },
);

test("every fault of a reply is named once, by its path", async () => {
  const properties = { a: { type: "string" }, b: { type: "array", items: { $ref: "#/$defs/b" } } };
  const strict = { properties, required: ["d"], additionalProperties: false, $defs: { b: { format: "date" } } };
  const model = scriptedModel(['{"a": null, "b": ["x"], "c/é": 1}']);
  const { candidates } = await solve("Fill in.", { schema: strict, model, strategy: "single" });
  expect(candidates[0].fault).toBe(
    'Instance does not have required property "d". a: Instance type "null" is invalid. Expected "string". ' +
      'b[0]: String does not match format "date". Write it like 2024-03-05. c/é: It is not allowed.',
  );
});

test.each([
  [GOOD, 32, { age: 7 }],
  [BAD, 19, null],
])("where repairs give %s, 16 faulty samples take %i calls", async (repaired, calls, answer) => {
  const result = await solve("How old?", { schema, model: mending(repaired), strategy: "cons@16" });
  expect(result).toMatchObject({ answer, usage: { calls } });
  expect(result.candidates.filter(({ fault }) => fault)).toHaveLength(answer ? 0 : 16);
});

test("repairs stay within the caps, and are on the bill", async () => {
  const caps = fc.record({
    maxTotalTokens: fc.integer({ min: 1, max: 60 }),
    maxTokens: fc.integer({ min: 1, max: 12 }),
    strategy: fc.constantFrom("single", "direct", "cons@5", "auto", "adaptive@8", "short@4"),
  });
  await holds(
    fc.asyncProperty(caps, fc.constantFrom(GOOD, BAD, `${"on and ".repeat(9)}on`), async (options, repaired) => {
      const model = mending(repaired);
      const { usage, candidates } = await solve("How old?", { schema, model, ...options });
      expect(usage.generatedTokens).toBe(model.generatedTokens);
      expect(usage.generatedTokens).toBeLessThanOrEqual(options.maxTotalTokens);
      expect(candidates.reduce((sum, { tokens }) => sum + tokens, 0)).toBe(usage.generatedTokens);
      for (const { tokens } of candidates) expect(tokens).toBeLessThanOrEqual(options.maxTokens);
    }),
  );
});

test("a reply that was cut off is not repaired", async () => {
  const result = await solve("How old?", { schema, model: mending(), strategy: "single", maxTokens: 1 });
  expect(result.candidates).toEqual([expect.not.objectContaining({ fault: expect.anything() })]);
});

test.each([
  ["I'm sorry, but I can't help with that.", 3],
  ["Seven, I think.", 6],
])("%j every time takes %i calls: a refusal is not repaired", async (reply, calls) => {
  expect(await solve("How old?", { schema, model: scriptedModel([reply]) })).toMatchObject({ usage: { calls } });
});

test("a repair that its server loses is an outage, and not a wrong answer", async () => {
  const server = await loopback({
    reply: ({ index }) => (index === 0 ? BAD : GOOD),
    fault: ({ body }) => (isRepair(body.messages) ? { status: 500 } : undefined),
  });
  const result = await solve("How old?", { schema, ...server.options, model: "m", retries: 0, strategy: "cons@3" });
  expect(result.candidates.map(({ status }) => status).sort()).toEqual(["failed", "finished", "finished"]);
  expect(result.confidence).toBe(1);
});

const call = (name, text) => ({ toolCalls: [{ name, arguments: text }] });
const calling = (script, strategy, strict) => {
  const tools = [{ name: "save", parameters: schema, strict }, { name: "cancel" }];
  return execute(
    planChat([{ role: "user", content: "Go." }], { tools }, openSession({ model: scriptedModel(script), strategy })),
  );
};

test.each([
  [call("save", BAD), 'The input of "save" is wrong. age: '],
  [call("save", '{"age":'), "It is not valid JSON."],
  [call("safe", GOOD), 'Did you mean "save"?'],
])("%j is repaired", async (first, message) => {
  const script = ({ messages }) => (messages.at(-1).content.includes(message) ? call("save", GOOD) : first);
  expect(await calling(script, "single")).toMatchObject({ ...call("save", GOOD), warnings: [] });
});

test("an apology does not take the place of a call", async () => {
  const result = await calling([call("save", BAD), "Sorry, I will do better."], "single", true);
  expect(result).toMatchObject({ answer: null, text: "", candidates: [call("save", BAD)] });
});

test("a call that fails a schema that is not strict still votes for its tool, but not for its arguments", async () => {
  const replies = [call("save", BAD), call("save", BAD), call("save", GOOD), call("cancel", ""), call("cancel", "")];
  const result = await calling(({ sample }) => replies[sample] ?? replies[0], "cons@5");
  expect(result).toMatchObject({ ...call("save", GOOD), confidence: 1 / 5, fields: { tools: { confidence: 3 / 5 } } });
});

test.each([{ $ref: "other.json" }, { properties: { a: { pattern: "^(a+)+$" } } }])(
  "a schema that is neither strict nor usable is passed over: %j",
  async (parameters) => {
    const reply = call("go", `{"a": "${"a".repeat(60)}!"}`);
    const options = { model: scriptedModel([reply]), strategy: "cons@2" };
    const planned = planChat(
      [{ role: "user", content: "Go." }],
      { tools: [{ name: "go", parameters }] },
      openSession(options),
    );
    expect(await execute(planned)).toMatchObject({ ...reply, confidence: 1, warnings: [] });
  },
);
