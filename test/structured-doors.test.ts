/** Records and tool calls get the same vote from `solve()`, `ask`, `serve` and the AI SDK. */
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, jsonSchema, Output, tool, wrapLanguageModel } from "ai";
import { describe, expect, test, vi } from "vitest";
import { thinkfold, thinkfoldMiddleware } from "../src/ai-sdk/index.js";
import * as inTime from "../src/answers/schema/in-time.js";
import { solve } from "../src/index.js";
import { scriptedModel } from "../src/testing.js";
import "./support/ai-sdk.js";
import { loopback } from "./support/loopback.js";
import { CLI, startNode } from "./support/processes.js";
import { startServing, steerable } from "./support/served.js";
import { temporaryFolder } from "./support/tiny-files.js";

const prompt = "Fill in the record.";
const messages = [{ role: "user", content: prompt }];
const having = (properties) => ({ type: "object", properties });
const string = { type: "string" };
const formatOf = (schema) => ({ type: "json_schema", json_schema: { name: "record", schema } });

async function fromSdk(model, { schema, fields }) {
  // The SDK's own parsing would throw where there is no answer.
  const output = { ...Output.text(), responseFormat: Output.object({ schema: jsonSchema(schema) }).responseFormat };
  const result = await generateText({ model, prompt, output, providerOptions: { thinkfold: { fields } } });
  return { ...result.providerMetadata.thinkfold, text: result.text };
}

const DOORS = {
  solve: (server, options) => solve(prompt, { ...server.options, model: "m", ...options }),
  async ask({ baseUrl }, { schema, strategy, fields }) {
    const path = join(await temporaryFolder(), "schema.json");
    await writeFile(path, JSON.stringify(schema));
    const flags = ["--schema", path, "--strategy", strategy, ...(fields ? ["--fields", JSON.stringify(fields)] : [])];
    const { stdout, stderr } = await startNode([CLI, "ask", prompt, "--base-url", baseUrl, "--json", ...flags]).ended;
    if (stdout === "") throw new Error(stderr);
    return JSON.parse(stdout);
  },
  async serve(server, { schema, strategy, fields }) {
    const { chat } = await startServing({ upstream: { name: "upstream", model: "", ...server.options } });
    const request = { model: `${strategy}/m`, messages, response_format: formatOf(schema), thinkfold: { fields } };
    const { json } = await chat(request);
    if (json.error) throw new Error(json.error.message);
    return { ...json.thinkfold, text: json.choices[0].message.content };
  },
  provider: (server, options) => fromSdk(thinkfold("m", { ...server.options, strategy: options.strategy }), options),
  middleware({ baseUrl }, options) {
    const model = createOpenAICompatible({ name: "mock", baseURL: baseUrl, supportsStructuredOutputs: true })("m");
    const middleware = thinkfoldMiddleware({ strategy: options.strategy });
    return fromSdk(wrapLanguageModel({ model, middleware }), options);
  },
};

describe.each(Object.keys(DOORS))("through %s", (door) => {
  /** The server gives the records in turn. */
  async function voted(records, schema, options = {}) {
    const reply = (asked) =>
      JSON.stringify(typeof records === "function" ? records(asked) : records[asked.index % records.length]);
    const server = await loopback({ reply, models: ["m"] });
    const result = await DOORS[door](server, { schema, strategy: "auto", ...options });
    return { ...result, record: JSON.parse(result.text), calls: server.asked.length };
  }

  test("long addresses that differ in a digit are not agreed on", async () => {
    const records = [10, 11, 12].map((number) => ({
      name: "Ada",
      address: `${number} Long Street, Flat 4, Manchester M1 2AB, UK`,
    }));
    const { confidence, fields } = await voted(records, having({ name: string, address: string }));
    expect(Math.max(confidence, fields.address.confidence)).toBeLessThan(0.5);
    expect([typeof confidence, fields.name.confidence]).toEqual(["number", 1]);
  });

  const items = { type: "array", items: having({ name: string, qty: { type: "integer" } }) };

  test("nor is the quantity of an item with a long name", async () => {
    const name = "Stainless steel hex bolt, M8 by 40 mm, box of one hundred";
    const records = [1, 2, 3].map((qty) => ({ items: [{ name, qty }] }));
    const { confidence, fields } = await voted(records, having({ items }));
    expect(confidence).toBeLessThan(0.5);
    expect([fields["items[0].name"].confidence, fields["items[0].qty"].tally.length]).toEqual([1, 3]);
  });

  test("an amount keeps its currency", async () => {
    const records = ["92 EUR", "100 USD", "100 USD", "93 EUR", "91 EUR"]
      .map((money) => money.split(" "))
      .map(([amount, currency]) => ({ amount: Number(amount), currency }));
    const result = await voted(records, having({ amount: {}, currency: string }), { strategy: "cons@5" });
    expect(result).toMatchObject({ record: { amount: 100, currency: "USD" }, confidence: 2 / 5 });
  });

  test("a summary that varies costs no samples and no confidence", async () => {
    const schema = having({ summary: string, total: {} });
    const steady = await voted([{ summary: "Charged twice", total: 59 }], schema);
    const summaries = ["Charged twice", "Double charge", "Billed again", "Two payments"];
    const varied = await voted(
      summaries.map((summary) => ({ summary, total: 59 })),
      schema,
    );
    expect(varied).toMatchObject({ calls: 3, confidence: expect.closeTo(steady.confidence, 2) });
    expect(varied.fields).toMatchObject({
      summary: { confidence: expect.closeTo(1 / 3, 1) },
      total: { confidence: 1 },
    });
  });

  test("a date's spelling, a list's order and a name's case make no difference", async () => {
    const records = ["2024-03-05", "5 March 2024", "March 5, 2024", "5 Mar 2024", "2024/03/05"].map((due, index) => {
      const lines = [
        { name: ["Hex Bolt", "hex bolt", "HEX BOLT"][index % 3], qty: 2 },
        { name: "Nut", qty: 5 },
      ];
      return { due, items: index % 2 === 0 ? lines : lines.reverse() };
    });
    const schema = having({ due: string, items });
    expect(await voted(records, schema, { strategy: "cons@5" })).toMatchObject({
      confidence: 1,
      tally: [{ count: 5 }],
    });
    expect((await voted(records, schema)).calls).toBe(3);
  });

  const optional = having({ name: string, phone: string });

  test("a null in an optional field is repaired", async () => {
    const isTold = ({ body }) => body.messages.at(-1).content.includes('phone: Instance type "null" is invalid');
    const result = await voted((asked) => ({ name: "Ada", phone: isTold(asked) ? undefined : null }), optional);
    expect([result.record, result.calls]).toEqual([{ name: "Ada" }, 6]);
  });

  test.each([
    [{ phone: null }, optional, 'phone: Instance type "null" is invalid'],
    [{ at: "2024-03-05T15:45:00" }, having({ at: { format: "date-time" } }), "with its offset"],
  ])("%j, which no repair mends, ends with its cause", async (record, schema, cause) => {
    const result = await voted([record], schema);
    expect(result).toMatchObject({ answer: null, calls: 6 });
    expect(result.warnings).toContainEqual(expect.stringContaining(cause));
  });

  test("reasons in different words do not hide a majority", async () => {
    const records = [
      { reason: "It mentions a parcel.", team: "shipping" },
      { reason: "The card was charged twice.", team: "billing" },
      { reason: "She wants her money back.", team: "billing" },
    ];
    const result = await voted(records, having({ reason: string, team: string }), { strategy: "cons@3" });
    expect(result).toMatchObject({ record: { team: "billing" }, confidence: 2 / 3 });
    expect(records).toContainEqual(result.record);
  });

  test("a field's rule is followed, and one for a field that the schema lacks is refused", async () => {
    const records = [10, 10.004, 9.998].map((total, nonce) => ({ total, nonce }));
    const schema = having({ total: { type: "number" }, nonce: {} });
    const fields = { total: { tolerance: 0.01 }, nonce: "ignore" };
    expect(await voted(records, schema, { strategy: "cons@3", fields })).toMatchObject({ confidence: 1 });
    await expect(voted(records, schema, { fields: { totl: "ignore" } })).rejects.toThrow(/Did you mean "total"/);
  });
});

describe("tool calls", () => {
  const parameters = { search: having({ query: string }), cancel_order: having({}) };
  const tools = Object.entries(parameters).map(([name, schema]) => ({
    type: "function",
    function: { name, parameters: schema },
  }));
  const calls = (...all) => ({ toolCalls: all.map(([name, input]) => ({ name, arguments: JSON.stringify(input) })) });
  const replies = Array.from({ length: 15 }, (_, index) =>
    index % 5 === 0
      ? calls(["cancel_order", {}])
      : calls(["search", { query: `late order ${"again ".repeat(index)}` }]),
  );

  async function served(script, strategy, request = {}) {
    const { chat } = await startServing({ models: [steerable(script).named] });
    const { json } = await chat({ model: `${strategy}/toy`, messages, tools, ...request });
    return { ...json.thinkfold, error: json.error, message: json.choices?.[0].message };
  }

  test("twelve searches in different words beat three cancellations, in serve", async () => {
    const { message, confidence, fields } = await served(replies, "cons@15");
    expect(message.tool_calls).toMatchObject([{ function: { name: "search" } }]);
    expect([confidence, fields.tools.confidence, fields["search.query"].confidence]).toEqual([1 / 15, 12 / 15, 1 / 15]);
  });

  test("and in the AI SDK", async () => {
    const offered = Object.entries(parameters).map(([name, schema]) => [
      name,
      tool({ inputSchema: jsonSchema(schema) }),
    ]);
    const model = thinkfold(scriptedModel(replies), { strategy: "cons@15" });
    const { toolCalls } = await generateText({ model, prompt, tools: Object.fromEntries(offered) });
    expect(toolCalls).toMatchObject([{ toolName: "search" }]);
  });

  test.each(["auto", "adaptive"])(
    "%s stops once the tool is settled, and is not sure of the words",
    async (strategy) => {
      const { message, confidence, usage, stopReason } = await served(replies, strategy);
      expect(message.tool_calls).toMatchObject([{ function: { name: "search" } }]);
      expect(usage.calls).toBeLessThan(15);
      expect(confidence).toBeLessThan(0.5);
      expect(stopReason).toBe("done");
    },
  );

  test("a tool that is called once or twice is one side, and its calls are matched", async () => {
    const search = (...queries) => calls(...queries.map((query) => ["search", { query }]));
    const cancel = calls(["cancel_order", {}]);
    const script = [cancel, cancel, cancel, search("a"), search("b", "a"), search("a", "b"), search("a", "c")];
    const { message, fields } = await served(script, "cons@7");
    expect(message.tool_calls.map((call) => call.function)).toEqual(script[4].toolCalls);
    const votes = Object.entries(fields).map(([path, { confidence }]) => [path, Math.round(7 * confidence)]);
    expect(Object.fromEntries(votes)).toEqual({ tools: 4, search: 3, "search[0].query": 2, "search[1].query": 4 });
  });

  test("searches that differ in a second tool still beat the largest single side", async () => {
    const [search, cancel] = [
      ["search", { query: "a" }],
      ["cancel_order", {}],
    ];
    const others = ["track", "lookup"];
    const beside = others.flatMap((name) => Array(2).fill(calls(search, [name, {}])));
    const script = [...Array(3).fill(calls(cancel)), ...beside, calls(search), calls(search)];
    const offered = [...tools, ...others.map((name) => ({ type: "function", function: { name } }))];
    const { message, confidence } = await served(script, "cons@9", { tools: offered });
    expect([message.tool_calls.map((call) => call.function.name), confidence]).toEqual([["search"], 2 / 9]);
  });

  test("auto stops early on titles that each sample makes up, and samples on for numbers", async () => {
    const titles = [..."ABCDEFGHIJKLMNOP"].map((letter) => `Night Train ${letter}ome`);
    const onTitles = await served(titles, "auto@16", { tools: undefined });
    expect([onTitles.usage.calls < 9, onTitles.confidence < 0.2]).toEqual([true, true]);
    const weights = titles.map((_, index) => `${index + 1} kg`);
    expect((await served(weights, "auto@16", { tools: undefined })).usage.calls).toBeGreaterThan(9);
  });

  test("a rule names a tool's argument", async () => {
    const ruled = (fields) => served(replies, "cons@15", { thinkfold: { fields } });
    expect(await ruled({ "search.query": "ignore" })).toMatchObject({ confidence: 12 / 15 });
    expect((await ruled({ query: "ignore" })).error.message).toContain('"search.argument"');
  });

  test.each(["auto", "cons@3"])(
    "after a tool's result, %s claims no agreement for a shared greeting",
    async (strategy) => {
      const texts = ["was cancelled", "arrives on Friday", "is lost"].map(
        (end) => `Thanks for waiting! Your order ${end}.`,
      );
      const call = { id: "1", type: "function", function: { name: "search", arguments: "{}" } };
      const after = [
        { role: "user", content: "Where is order 4417?" },
        { role: "assistant", tool_calls: [call] },
        { role: "tool", tool_call_id: "1", content: "{}" },
      ];
      const { message, confidence } = await served(texts, strategy, { messages: after });
      expect([message.content, confidence]).toEqual([texts[0], null]);
    },
  );
});

describe("JSON without a schema", () => {
  const records = ["shipping", "billing", "billing"].map((team, index) => ({ reason: `It says so ${index}`, team }));
  const fenced = records.map((record) => `\`\`\`json\n${JSON.stringify(record)}\n\`\`\``);

  test("votes by field in solve()", async () => {
    const result = await solve(prompt, { model: scriptedModel(fenced), answerType: "json", strategy: "cons@3" });
    expect(result).toMatchObject({ answer: JSON.stringify(records[1]), confidence: 2 / 3 });
  });

  test.each([
    [{ response_format: { type: "json_object" } }, JSON.stringify(records[1])],
    [{}, fenced[1]],
  ])("and in serve, given %j", async (request, content) => {
    const { chat } = await startServing({ models: [steerable(fenced).named] });
    const { json } = await chat({ model: "cons@3/toy", messages, ...request });
    expect([json.choices[0].message.content, json.thinkfold.fields.team.confidence]).toEqual([content, 2 / 3]);
  });
});

describe("a schema that takes exponential time", () => {
  const doubling = Array.from({ length: 30 }, (_, level) => {
    const next = { $ref: `#/$defs/${level + 1}` };
    return [level, { allOf: [next, next] }];
  });

  test.each([
    ["a pattern", { pattern: "^([A-Za-z]+ ?)+$" }, "Wolfeschlegelsteinhausenbergerdorff Senior the 3"],
    ["a format", { format: "url" }, `http://${"a".repeat(60)}!`],
    ["references", { $ref: "#/$defs/0" }, "Ada"],
  ])("by %s is refused, and is never run on the thread that serves", async (_, name, value) => {
    const onThisThread = vi.spyOn(inTime, "inTime");
    const schema = { ...having({ name }), $defs: { ...Object.fromEntries(doubling), 30: {} } };
    const slow = steerable(({ sample }) => JSON.stringify({ name: value, sample }));
    const quick = { ...steerable(['{"name": "Ada"}']).named, name: "quick" };
    const { chat, send } = await startServing({ models: [slow.named, quick] });
    const order = [];
    const refused = chat({ model: "cons@16/toy", response_format: formatOf(schema) }).finally(() => order.push("slow"));
    // The replies are written, so the check is what the request now waits for.
    await expect.poll(() => slow.scripted.generatedTokens, { interval: 1 }).toBeGreaterThanOrEqual(32);
    expect((await send("/health")).status).toBe(200);
    order.push("health");
    expect(await refused).toMatchObject({ status: 400, body: expect.stringContaining("cannot be checked") });
    expect(order).toEqual(["health", "slow"]);
    expect((await chat({ model: "cons@2/quick", response_format: formatOf(having({})) })).status).toBe(200);
    expect(onThisThread).not.toHaveBeenCalled();
  });
});
