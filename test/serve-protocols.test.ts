/** `/v1/responses` and `/v1/messages`, where thinkfold writes the reply and where it passes through. */
import { execFile } from "node:child_process";
import { symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { RecentItems } from "../src/server/protocols/responses/recent-items.js";
import { ThinkfoldError } from "../src/support/errors.js";
import { loopback } from "./support/loopback.js";
import { holds } from "./support/seeded.js";
import {
  CHAT,
  chunksOf,
  eventsOf,
  MESSAGES,
  RESPONSES,
  SUM,
  startServing,
  startUpstream,
  steerable,
  streaming,
} from "./support/served.js";
import { temporaryFolder } from "./support/tiny-files.js";

const PARAMETERS = { type: "object", properties: { a: { type: "number" } } };
const PNG = "data:image/png;base64,AA==";
const ASKS = { [RESPONSES]: { input: SUM }, [MESSAGES]: { messages: SUM, max_tokens: 50 }, [CHAT]: { messages: SUM } };
const TOOLS = {
  [RESPONSES]: [{ type: "function", name: "add", parameters: PARAMETERS }],
  [MESSAGES]: [{ name: "add", input_schema: PARAMETERS }],
  [CHAT]: [{ type: "function", function: { name: "add", parameters: PARAMETERS } }],
};
const BOTH = [RESPONSES, MESSAGES];
const SIGNED_CALL = { id: "c1", function: { name: "add", arguments: '{"a":6}' }, extra_content: { signature: "s" } };
const USAGE = {
  prompt_tokens: 10,
  completion_tokens: 7,
  prompt_tokens_details: { cached_tokens: 4, cache_write_tokens: 1 },
  completion_tokens_details: { reasoning_tokens: 3 },
};
const user = (...content) => [{ role: "user", content }];

async function overUpstream(answer = streaming([{ content: "42" }]), settings = {}, answerOther = undefined) {
  const upstream = await startUpstream(answer, ["up"], answerOther);
  const served = await startServing({ upstream: upstream.named, ...settings });
  const ask = (path, fields = {}, headers = {}) =>
    served.send(path, { model: "up", ...ASKS[path], ...fields }, headers);
  return { ...upstream, ...served, ask };
}

describe("one conversation, in each protocol", () => {
  const expected = {
    messages: [
      { role: "system", content: "Be brief." },
      {
        role: "user",
        content: [
          { type: "text", text: "Add." },
          { type: "image_url", image_url: { url: PNG } },
        ],
      },
      {
        role: "assistant",
        content: "Adding.",
        reasoning_content: "Hm.",
        tool_calls: ["c1", "c2"].map((id) => ({ id, type: "function", function: { name: "add", arguments: "{}" } })),
      },
      { role: "tool", tool_call_id: "c1", content: "6" },
      { role: "tool", tool_call_id: "c2", content: "Error: no" },
    ],
    tools: TOOLS[CHAT],
    tool_choice: { type: "function", function: { name: "add" } },
    parallel_tool_calls: false,
    max_tokens: 50,
    temperature: 0.5,
  };

  test.each([
    [CHAT, expected],
    [
      RESPONSES,
      {
        instructions: "Be brief.",
        input: [
          ...user({ type: "input_text", text: "Add." }, { type: "input_image", image_url: PNG }),
          { type: "reasoning", id: "rs_1", summary: [{ type: "summary_text", text: "Hm." }] },
          { role: "assistant", content: [{ type: "output_text", text: "Adding.", annotations: [] }] },
          ...["c1", "c2"].map((call_id) => ({ type: "function_call", call_id, name: "add", arguments: "{}" })),
          { type: "function_call_output", call_id: "c1", output: "6" },
          { type: "function_call_output", call_id: "c2", output: [{ type: "input_text", text: "Error: no" }] },
        ],
        tool_choice: { type: "function", name: "add" },
        parallel_tool_calls: false,
        max_output_tokens: 50,
      },
    ],
    [
      MESSAGES,
      {
        system: [{ type: "text", text: "Be brief.", cache_control: { type: "ephemeral" } }],
        messages: [
          ...user(
            { type: "text", text: "Add." },
            { type: "image", source: { type: "base64", media_type: "image/png", data: "AA==" } },
          ),
          {
            role: "assistant",
            content: [
              { type: "thinking", thinking: "Hm.", signature: "" },
              { type: "text", text: "Adding." },
              ...["c1", "c2"].map((id) => ({ type: "tool_use", id, name: "add", input: {} })),
            ],
          },
          ...user(
            { type: "tool_result", tool_use_id: "c1", content: "6" },
            { type: "tool_result", tool_use_id: "c2", content: [{ type: "text", text: "no" }], is_error: true },
          ),
        ],
        tool_choice: { type: "tool", name: "add", disable_parallel_tool_use: true },
      },
    ],
  ])("reaches the upstream the same from %s", async (path, fields) => {
    const { ask, seen } = await overUpstream(streaming([{ tool_calls: [SIGNED_CALL] }]));
    const { json } = await ask(path, { strategy: "single", tools: TOOLS[path], temperature: 0.5, ...fields });
    expect(json.thinkfold.warnings).toEqual([]);
    expect(seen[0].body).toMatchObject(expected);
    expect(seen[0].body.messages).toEqual(expected.messages);
  });

  test.each([
    [
      CHAT,
      {
        prompt_tokens: 20,
        prompt_tokens_details: { cached_tokens: 8, cache_write_tokens: 2 },
        completion_tokens_details: { reasoning_tokens: 6 },
      },
    ],
    [
      RESPONSES,
      {
        input_tokens: 20,
        input_tokens_details: { cached_tokens: 8, cache_write_tokens: 2 },
        output_tokens_details: { reasoning_tokens: 6 },
      },
    ],
    [
      MESSAGES,
      {
        input_tokens: 10,
        cache_read_input_tokens: 8,
        cache_creation_input_tokens: 2,
        output_tokens_details: { thinking_tokens: 6 },
      },
    ],
  ])("is billed by the rules of %s", async (path, usage) => {
    const { ask } = await overUpstream(streaming([{ content: "42" }], USAGE));
    expect((await ask(path, { strategy: "cons@2" })).json.usage).toMatchObject(usage);
  });

  test.each([false, true])("keeps the unknown fields of a chat's message and call (stream: %s)", async (stream) => {
    const reasoning_details = [{ type: "reasoning.encrypted", data: "x" }];
    const { ask, seen } = await overUpstream(streaming([{ reasoning_details, tool_calls: [SIGNED_CALL] }]));
    const fields = { strategy: "cons@2", tools: TOOLS[CHAT] };
    const { json, body } = await ask(CHAT, { ...fields, stream });
    const deltas = stream && chunksOf(body).map(({ choices }) => choices[0].delta);
    const message = deltas ? Object.assign({}, ...deltas) : json.choices[0].message;
    await ask(CHAT, { ...fields, messages: [...SUM, message, { role: "tool", tool_call_id: "c1", content: "6" }] });
    const tool_calls = [{ ...SIGNED_CALL, type: "function" }];
    expect(seen.at(-1).body.messages[1]).toEqual({ role: "assistant", content: "", reasoning_details, tool_calls });
  });

  test.each(BOTH.flatMap((path) => ["anthropic", "ollama"].map((dialect) => [path, dialect])))(
    "goes from %s to an upstream of the dialect %s",
    async (path, dialect) => {
      const { options } = await loopback({ dialect });
      const { send } = await startServing({ upstream: { name: "upstream", model: "", ...options } });
      const { status, json } = await send(path, { model: "cons@2/small", ...ASKS[path] });
      expect([status, json.thinkfold.usage.calls, json.usage.output_tokens > 0]).toEqual([200, 2, true]);
    },
  );

  // Each of these mocks refuses a second step that lacks its thought or signature, or has a field that it does not know.
  describe.each([
    { dialect: "anthropic" },
    { dialect: "deepseek" },
    { dialect: "gemini" },
    { dialect: "groq" },
    { dialect: "openai", responsesOnly: true },
  ])("goes through a tool loop over %j", (script) => {
    test.each(BOTH)("from %s", async (path) => {
      const toolCall = { name: "add", arguments: '{"a":6}' };
      const { options } = await loopback({ reply: "<think>Add them.</think>", thinks: true, toolCall, ...script });
      const { send } = await startServing({ upstream: { name: "upstream", model: "", ...options } });
      const fields = { model: "cons@2/small", ...ASKS[path], tools: TOOLS[path] };
      const { output, content } = (await send(path, fields)).json;
      const second = output
        ? { input: [...SUM, ...output, { type: "function_call_output", call_id: output.at(-1).call_id, output: "6" }] }
        : {
            messages: [
              ...SUM,
              { role: "assistant", content },
              ...user({ type: "tool_result", tool_use_id: content.at(-1).id }),
            ],
          };
      expect(await send(path, { ...fields, ...second })).toMatchObject({
        status: 200,
        json: { thinkfold: { confidence: 1 } },
      });
    });
  });
});

describe("a lone sample of a thinking model", () => {
  const serve = () =>
    startServing({ models: [steerable(["<think>Let me see.</think>It is 42."], { thinking: "model" }).named] });
  const kinds = (events) => events.map(({ type }) => type).filter((type, index, all) => type !== all[index - 1]);

  test("streams as a response whose events add up to it", async () => {
    const events = eventsOf((await (await serve()).send(RESPONSES, { input: "Well?", stream: true })).body);
    const item = (part, text) => [
      "output_item.added",
      `${part}.added`,
      `${text}.delta`,
      `${text}.done`,
      `${part}.done`,
      "output_item.done",
    ];
    expect(kinds(events)).toEqual(
      [
        "created",
        "in_progress",
        ...item("reasoning_summary_part", "reasoning_summary_text"),
        ...item("content_part", "output_text"),
        "completed",
      ].map((name) => `response.${name}`),
    );
    expect(events.map(({ sequence_number }) => sequence_number)).toEqual([...events.keys()]);
    const deltas = events.filter(({ type }) => type === "response.output_text.delta");
    expect(deltas.map(({ delta }) => delta)).toEqual(["It", " is", " 42."]);
    expect(events.at(-1).response.output).toMatchObject([
      { summary: [{ text: "Let me see." }] },
      { id: deltas[0].item_id, content: [{ text: "It is 42." }] },
    ]);
  });

  test("streams as a message of two blocks", async () => {
    const events = eventsOf((await (await serve()).send(MESSAGES, { ...ASKS[MESSAGES], stream: true })).body);
    const block = ["start", "delta", "stop"].map((name) => `content_block_${name}`);
    expect(kinds(events)).toEqual(["message_start", ...block, ...block, "message_delta", "message_stop"]);
    const joined = (index, field) =>
      events.map((event) => (event.index === index ? (event.delta?.[field] ?? "") : "")).join("");
    expect([joined(0, "thinking"), joined(1, "text")]).toEqual(["Let me see.", "It is 42."]);
  });

  test("says so where a limit cut it off", async () => {
    const { send } = await serve();
    expect((await send(RESPONSES, { input: "Well?", max_output_tokens: 2 })).json).toMatchObject({
      status: "incomplete",
      incomplete_details: { reason: "max_output_tokens" },
    });
    expect((await send(MESSAGES, { messages: SUM, max_tokens: 2 })).json.stop_reason).toBe("max_tokens");
  });

  test.each([
    [RESPONSES, { type: "error", code: "engine_died", sequence_number: 2, error: { type: "server_error" } }],
    [MESSAGES, { type: "error", error: { type: "api_error", code: "engine_died" } }],
  ])("ends a stream of %s with that protocol's error event", async (path, event) => {
    const toy = steerable();
    toy.allow(0);
    const { open } = await startServing({ models: [toy.named], keepAlive: 0.01 });
    let body = "";
    for await (const chunk of await open(path, { ...ASKS[path], stream: true })) {
      body += chunk;
      toy.allow(9, new ThinkfoldError("engine-died", "The engine died."));
    }
    expect(eventsOf(body).at(-1)).toMatchObject(event);
  });
});

test("every kind of reply and event has the type that its provider publishes", async () => {
  const citation = { type: "url_citation", url_citation: { url: "u", title: "t", start_index: 0, end_index: 1 } };
  const replies = [
    [{ reasoning_content: "Hm." }, { content: "42", annotations: [citation], signature: "s" }],
    [{ refusal: "No." }],
    [{ tool_calls: [SIGNED_CALL] }],
  ];
  const types = {
    [CHAT]: ["OpenAI.ChatCompletion", "OpenAI.ChatCompletionChunk", chunksOf],
    // The client adds output_text itself.
    [RESPONSES]: ["OpenAI.Responses.Response", "OpenAI.Responses.ResponseStreamEvent", eventsOf],
    [MESSAGES]: ["Anthropic.Message", "Anthropic.RawMessageStreamEvent", eventsOf],
  };
  const own = ["thinkfold", "store", "reasoning_content", "extra_content"];
  const published = (path) => (name, value) => {
    if (own.includes(name) || (path === CHAT && name === "signature")) return undefined;
    return value?.object === "response" ? { ...value, output_text: "" } : value;
  };
  const lines = ['import type OpenAI from "openai";', 'import type Anthropic from "@anthropic-ai/sdk";'];
  const add = (path, value, type) => lines.push(`(${JSON.stringify(value, published(path))}) satisfies ${type};`);
  for (const deltas of replies) {
    const { ask } = await overUpstream(streaming(deltas, USAGE));
    for (const [path, [whole, event, read]] of Object.entries(types)) {
      const fields = { strategy: "single", tools: deltas[0].tool_calls && TOOLS[path] };
      add(path, (await ask(path, fields)).json, whole);
      const events = read((await ask(path, { ...fields, stream: true })).body);
      // OpenAI streams a chat's annotations too, though its type of a delta lacks them.
      for (const each of events.filter(({ choices }) => !choices?.[0].delta.annotations)) add(path, each, event);
    }
  }
  const folder = await temporaryFolder();
  const modules = fileURLToPath(new URL("../node_modules", import.meta.url));
  await symlink(modules, join(folder, "node_modules"), "junction");
  await writeFile(join(folder, "replies.mts"), lines.join("\n"));
  const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "replies.mts"];
  const checked = promisify(execFile)(process.execPath, [join(modules, "typescript/bin/tsc"), ...flags], {
    cwd: folder,
  });
  expect((await checked.catch((error) => ({ stdout: error.stdout || error.message }))).stdout).toBe("");
  expect(lines.length).toBeGreaterThan(60);
});

describe("what cannot be honoured", () => {
  test.each([
    [RESPONSES, "previous_response_id", { previous_response_id: "resp_1" }],
    [RESPONSES, "conversation", { conversation: { id: "conv_1" } }],
    [RESPONSES, "prompt", { prompt: { id: "pmpt_1" } }],
    [RESPONSES, "background", { background: true }],
    [RESPONSES, "input", { input: undefined }],
    [RESPONSES, "input[0].id", { input: [{ type: "item_reference", id: "msg_1" }] }],
    [RESPONSES, "input[0].type", { input: [{ type: "web_search_call" }] }],
    [RESPONSES, "input[0].content[0].file_id", { input: user({ type: "input_file", file_id: "file-1" }) }],
    [RESPONSES, "input[0].content", { input: user({ type: "input_image", image_url: PNG }) }],
    [RESPONSES, "tools[0].type", { tools: [{ type: "web_search" }] }],
    [RESPONSES, "tools[0].parameters", { tools: [{ type: "function", name: "a", parameters: { type: "dict" } }] }],
    [RESPONSES, "tool_choice", { tools: TOOLS[RESPONSES], tool_choice: { type: "allowed_tools" } }],
    [RESPONSES, "text.format.schema", { text: { format: { type: "json_schema" } } }],
    [RESPONSES, "max_output_tokens", { max_output_tokens: 101 }],
    [RESPONSES, "max_tokens", { max_tokens: 5 }],
    [RESPONSES, "n", { n: 2 }],
    [RESPONSES, "thinkfold.events", { stream: true, thinkfold: { events: true } }],
    [MESSAGES, "container", { container: "c1" }],
    [MESSAGES, "mcp_servers", { mcp_servers: [] }],
    [MESSAGES, "max_tokens", { max_tokens: 101 }],
    [MESSAGES, "messages[1]", { messages: [...SUM, { role: "assistant", content: "It is" }] }],
    [MESSAGES, "messages[0].content[0].type", { messages: user({ type: "search_result" }) }],
    [MESSAGES, "messages[0].content[0].type", { messages: user({ type: "thinking", thinking: "" }) }],
    [MESSAGES, "tools[0].type", { tools: [{ type: "bash_20250124", name: "bash" }] }],
    [MESSAGES, "tools[0].input_schema", { tools: [{ name: "a", input_schema: { type: "dict" } }] }],
    [MESSAGES, "stop_sequences", { stop_sequences: Array(17).fill("x") }],
  ])("at %s, %s is refused by name, and nothing is spent", async (path, param, fields) => {
    const toy = steerable();
    const { send } = await startServing({ models: [toy.named], options: { maxTokens: 100 } });
    const { status, json } = await send(path, { model: "cons@2", ...ASKS[path], ...fields });
    expect([status, toy.scripted.generatedTokens]).toEqual([400, 0]);
    expect(json.error).toMatchObject({ type: "invalid_request_error", param });
    expect(json.type).toBe(path === MESSAGES ? "error" : undefined);
  });

  test.each([
    [
      RESPONSES,
      { truncation: "auto", text: { verbosity: "low" }, include: ["message.output_text.logprobs"], top_logprobs: 2 },
      ["truncation", "text.verbosity", "message.output_text.logprobs", "top_logprobs"],
    ],
    [
      MESSAGES,
      { speed: "fast", thinking: { type: "enabled", budget_tokens: 2000 }, output_config: { effort: "utmost" } },
      ["speed", "thinking.budget_tokens", "output_config.effort"],
    ],
  ])("at %s, a field with no effect is named in a warning", async (path, fields, names) => {
    const { ask, seen } = await overUpstream();
    const { warnings } = (await ask(path, { strategy: "single", ...fields })).json.thinkfold;
    for (const name of names) expect(warnings.join()).toContain(`"${name}"`);
    expect(seen[0].body).not.toHaveProperty(names[0]);
  });

  test.each([
    [401, "authentication_error", MESSAGES, { "x-api-key": "wrong" }],
    [404, "not_found_error", "/v1/messages/count_tokens", { "x-api-key": "right", "anthropic-version": "2023-06-01" }],
    [413, "request_too_large", MESSAGES, { "x-api-key": "right" }],
  ])("Anthropic's client gets a %i as its %s", async (status, type, path, headers) => {
    const { send } = await startServing({ apiKey: "right", maxBody: 0.001 });
    const reply = await send(path, { model: "toy", system: "x".repeat(status === 413 ? 2000 : 1) }, headers);
    const request_id = reply.headers["request-id"];
    expect(reply).toMatchObject({ status, json: { type: "error", error: { type }, request_id } });
  });

  test.each(BOTH)("no value of any field of %s is the server's fault", async (path) => {
    const { send } = await startServing();
    const names = "input messages system tools tool_choice text reasoning thinking output_config include";
    const keys = "type role content text id name input output summary source signature encrypted_content format";
    const words = "user assistant message text reasoning thinking tool_use tool_result image function thinkfold:e30";
    const { value } = fc.letrec((tie) => ({
      fields: fc.dictionary(fc.constantFrom(...keys.split(" ")), tie("value"), { maxKeys: 4 }),
      value: fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom(...words.split(" "), null, 1),
        tie("fields"),
        fc.array(tie("fields"), { maxLength: 2 }),
      ),
    }));
    await holds(
      fc.asyncProperty(fc.constantFrom(...names.split(" ")), value, async (name, given) => {
        expect([200, 400]).toContain((await send(path, { ...ASKS[path], [name]: given })).status);
      }),
      100,
    );
  });
});

describe("a reference to an item", () => {
  test.each([
    [undefined, 200],
    [false, 400],
  ])("of a response with store: %s gets %i", async (store, status) => {
    const { ask, seen } = await overUpstream(undefined, { strategy: "single" });
    const [{ id }] = (await ask(RESPONSES, { store })).json.output;
    expect((await ask(RESPONSES, { input: [...SUM, { type: "item_reference", id }, ...SUM] })).status).toBe(status);
    if (status === 200) expect(seen[1].body.messages[1]).toEqual({ role: "assistant", content: "42" });
  });

  test("lasts until others that were used later have taken its room", () => {
    const recent = new RecentItems(25);
    recent.keep({ id: "a" });
    recent.keep({ id: "b" });
    recent.find("a");
    recent.keep({ id: "c" });
    expect(["a", "b", "c"].map((id) => recent.find(id))).toEqual(['{"id":"a"}', undefined, '{"id":"c"}']);
  });
});

describe.each([
  [
    RESPONSES,
    "max_output_tokens",
    {
      type: "response.completed",
      response: { error: null, text: "sk-learn-is-no-key", usage: { input_tokens: 9, output_tokens: 7 } },
    },
  ],
  [
    MESSAGES,
    "max_tokens",
    { type: "message_stop", usage: { input_tokens: 5, cache_read_input_tokens: 4, output_tokens: 7 } },
  ],
])("with no strategy, %s", (path, lengthField, last) => {
  const event = (data) => `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`;
  const FIRST = event({ type: "begun", sequence_number: 0 });
  const having =
    (stream = FIRST + event(last)) =>
    ({ bytes }, response) =>
      String(bytes) === "{}"
        ? response.writeHead(400).end('{"error":{"message":"model is required"}}')
        : response.writeHead(200, { "content-type": "text/event-stream" }).end(stream);

  test("goes unchanged to an upstream that has the route, which is asked that once", async () => {
    const { ask, others, entries } = await overUpstream(undefined, {}, having());
    const fields = { stream: true, previous_response_id: "resp_1", tools: [{ type: "web_search" }] };
    for (const _ of [1, 2]) expect((await ask(path, fields, { "anthropic-beta": "b" })).body).toBe(FIRST + event(last));
    const sent = { model: "up", ...ASKS[path], ...fields };
    expect(others.map(({ url, bytes }) => [url, JSON.parse(bytes)])).toEqual(
      [{}, sent, sent].map((body) => [path, body]),
    );
    expect(others[1].headers["anthropic-beta"]).toBe("b");
    await expect.poll(() => entries[0]).toMatchObject({ promptTokens: 9, generatedTokens: 7 });
  });

  test("is translated for an upstream that lacks the route", async () => {
    const { ask, seen } = await overUpstream();
    expect([(await ask(path)).json.thinkfold.strategy, seen[0].body.messages]).toEqual(["none", SUM]);
  });

  test("gets an error event when its stream stops short", async () => {
    const { ask } = await overUpstream(undefined, {}, having(FIRST));
    const error = eventsOf((await ask(path, { stream: true })).body).at(-1);
    expect(error).toMatchObject({ type: "error", ...(path === RESPONSES && { sequence_number: 1 }) });
  });

  test("is not taken for failed, or for whole, where a schema has a property named error", async () => {
    const echo = event({ type: "begun", response: { tools: [{ properties: { error: { type: "string" } } }] } });
    const whole = await overUpstream(undefined, {}, having(echo + event(last)));
    await whole.ask(path, { stream: true });
    await expect.poll(() => whole.entries).toMatchObject([{ status: 200 }]);
    const short = await overUpstream(undefined, {}, having(echo));
    expect(eventsOf((await short.ask(path, { stream: true })).body).at(-1).type).toBe("error");
  });

  test.each([{ type: "error" }, { type: "response.failed", response: { error: { code: "a" } } }])(
    "is logged as failed after the event %j",
    async (failure) => {
      const { ask, entries } = await overUpstream(undefined, {}, having(event(failure)));
      expect((await ask(path, { stream: true })).body).toBe(event(failure));
      await expect.poll(() => entries).toMatchObject([{ status: 502 }]);
    },
  );

  test("is held to the caps and the guards", async () => {
    const options = { maxTokens: 60, maxCost: 1, prices: { prompt: 1, generated: 1 } };
    const { ask, others } = await overUpstream(undefined, { options, maxN: 2 }, having());
    await ask(path, { [lengthField]: undefined });
    expect(JSON.parse(others[1].bytes)[lengthField]).toBe(60);
    const conversation = path === RESPONSES ? "input" : "messages";
    const picture = { type: "image", source: { url: "https://images.example/cat.png" } };
    for (const [param, fields] of [
      [lengthField, { [lengthField]: 61 }],
      ["max_completion_tokens", { max_completion_tokens: 61 }],
      ["n", { n: 3 }],
      ["tools[0]", { tools: [{ type: "web_search" }] }],
      ["tools[0].server_url", { tools: [{ type: "mcp", server_url: "https://tools.example" }] }],
      [`${conversation}[0].content`, { [conversation]: user(picture) }],
    ])
      expect((await ask(path, fields)).json.error.param).toBe(param);
    expect(others.length).toBe(2);
  });
});

test("a path in a tool's arguments is no file that the upstream would read", async () => {
  const { ask } = await overUpstream();
  const called = { role: "assistant", content: [{ type: "tool_use", id: "c1", name: "read", input: { path: "/a" } }] };
  const messages = [...SUM, called, ...user({ type: "tool_result", tool_use_id: "c1", content: "6" })];
  expect((await ask(MESSAGES, { messages })).status).toBe(200);
});

test.each([
  [RESPONSES, { input: user({ type: "input_file", file_id: "file-1" }) }],
  [MESSAGES, { messages: user({ type: "document", source: { type: "file", file_id: "file-1" } }) }],
  [CHAT, { messages: user({ type: "file", file: { file_id: "file-1" } }) }],
])("under a cap on cost, %s takes no uploaded file", async (path, fields) => {
  const options = { maxCost: 1, prices: { prompt: 1, generated: 1 } };
  const { ask } = await overUpstream(undefined, { options }, (_, response) => response.writeHead(400).end("{}"));
  expect((await ask(path, fields)).json.error?.message).toContain("has a file_id");
});

describe.each(["none", "cons@2"])("under the strategy %s", (strategy) => {
  const serving = () => startServing({ models: [steerable(["One two three four"]).named] });

  test.each([
    ["three", { stop_reason: "stop_sequence", stop_sequence: "three" }],
    ["five", { stop_reason: "end_turn", stop_sequence: null }],
  ])("a message says whether the stop sequence %s ended it", async (stop, ending) => {
    const { send } = await serving();
    const body = { ...ASKS[MESSAGES], strategy, stop_sequences: ["six", stop] };
    expect((await send(MESSAGES, body)).json).toMatchObject(ending);
    expect(eventsOf((await send(MESSAGES, { ...body, stream: true })).body).at(-2).delta).toMatchObject(ending);
  });

  test("the item of a response that was cut off is incomplete", async () => {
    const { send } = await serving();
    const body = { ...ASKS[RESPONSES], strategy, max_output_tokens: 2 };
    const cut = { status: "incomplete", output: [{ status: "incomplete", content: [{ text: "One two" }] }] };
    expect((await send(RESPONSES, body)).json).toMatchObject(cut);
    expect(eventsOf((await send(RESPONSES, { ...body, stream: true })).body).at(-1).response).toMatchObject(cut);
  });
});

test("a chat's schema keeps its description, and a tool's unknown fields are named", async () => {
  const { ask, seen } = await overUpstream(streaming([{ content: "{}" }]));
  const json_schema = { name: "sum", description: "In euros.", schema: PARAMETERS };
  await ask(CHAT, { strategy: "single", response_format: { type: "json_schema", json_schema } });
  expect(seen[0].body.response_format.json_schema.schema.description).toBe("In euros.");
  const tools = [{ function: { name: "add", examples: ["1"] }, cache_control: { type: "ephemeral" } }];
  const { warnings } = (await ask(CHAT, { strategy: "single", tools })).json.thinkfold;
  expect(warnings.at(-1)).toMatch(/"tools\[\]\.cache_control", "tools\[\]\.function\.examples"/);
});

test("over Anthropic's API, a message keeps its stop sequence, and a tool's lost cache mark is named", async () => {
  const { options } = await loopback({ dialect: "anthropic", reply: "One two three" });
  const { send } = await startServing({ models: [{ ...options, name: "up" }] });
  const tools = [{ ...TOOLS[MESSAGES][0], cache_control: { type: "ephemeral" } }];
  const { json } = await send(MESSAGES, { ...ASKS[MESSAGES], strategy: "single", stop_sequences: ["two"], tools });
  expect(json).toMatchObject({ stop_reason: "stop_sequence", stop_sequence: "two" });
  expect(json.thinkfold.warnings.at(-1)).toContain("tools[].cache_control");
});
