import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { holds } from "./support/seeded.js";
import { CHAT, SUM, startServing, steerable } from "./support/served.js";

const tool = (name: string, more = {}) => ({ type: "function", function: { name, ...more } });
const BROKEN_SCHEMA = { type: "object", properties: { a: { $ref: "#/nowhere" } } };

describe("bad input", () => {
  test.each([
    ["messages", { messages: undefined }],
    ["messages", { messages: [] }],
    ["messages", { messages: "Hello" }],
    ["messages[0].role", { messages: [{ role: "robot", content: "" }] }],
    ["messages[0].content", { messages: [{ role: "user", content: 5 }] }],
    ["messages[0].content", { messages: [{ role: "user" }] }],
    ["messages[0].content", { messages: [{ role: "user", content: [{ type: "image_url" }] }] }],
    ["model", { model: 5 }],
    ["model", { model: "conz@8/toy" }],
    ["model", { model: "conz/toy" }],
    ["model", { model: "cons@9/toy" }],
    ["model", { model: "adaptive/toy" }],
    ["strategy", { strategy: "" }],
    ["strategy", { strategy: "pass@4" }],
    ["strategy", { strategy: "best-of@4" }],
    ["strategy", { strategy: "budget@101" }],
    ["strategy", { strategy: "cons@2:budget=101" }],
    ["strategy", { strategy: "budget@10:extensions=9" }],
    ["strategy", { strategy: "cons@2", thinkfold: { strategy: "cons@3" } }],
    ["thinkfold.strategy", { thinkfold: { strategy: "cons@0" } }],
    ["n", { n: 9 }],
    ["n", { n: 3, strategy: "cons@3" }],
    ["n", { n: 1.5 }],
    ["best_of", { best_of: 2 }],
    ["stream", { stream: "yes" }],
    ["temperature", { temperature: -1 }],
    ["top_p", { top_p: 2 }],
    ["max_tokens", { max_tokens: 101 }],
    ["max_completion_tokens", { max_completion_tokens: 101 }],
    ["stop", { stop: Array(17).fill("x") }],
    ["tools[0].function.name", { tools: [{ type: "function", function: {} }] }],
    ["tools", { tools: [tool("a"), tool("a")] }],
    ["tools[1].function.parameters", { tools: [tool("a"), tool("b", { parameters: { type: "dict" } })] }],
    ["tool_choice", { tools: [tool("a")], tool_choice: tool("b") }],
    ["response_format.type", { response_format: { type: "xml" } }],
    ["response_format", { response_format: { type: "json_schema", json_schema: { schema: BROKEN_SCHEMA } } }],
    ["thinkfold.max_total_tokens", { thinkfold: { max_total_tokens: 501 } }],
    ["thinkfold.max_cost", { thinkfold: { max_cost: 1 } }],
    ["thinkfold.events", { thinkfold: { events: true } }],
    ["thinkfold.choices", { thinkfold: { choices: ["a", "b"], answer_type: "number" } }],
    ["thinkfold.verifier", { thinkfold: { verifier: "./score.js" } }],
    ["thinkfold.base_url", { thinkfold: { base_url: "x" } }],
    ["base_url", { base_url: "x" }],
    ["verifier", { verifier: "self" }],
  ])("names %s in %j, and spends nothing", async (param, fields) => {
    const toy = steerable();
    const { chat } = await startServing({
      models: [toy.named],
      maxN: 8,
      options: { maxTokens: 100, maxTotalTokens: 500 },
    });
    const { status, json } = await chat(fields);
    const error = { message: expect.any(String), type: "invalid_request_error", param, code: expect.any(String) };
    expect([status, json, toy.scripted.generatedTokens]).toEqual([400, { error }, 0]);
  });

  test.each(["", "{", "[]", "null", `{"a":${"[".repeat(200)}${"]".repeat(200)}}`, Buffer.from([0x22, 0xff, 0x22])])(
    "refuses a body that is no JSON object (%#)",
    async (body) => {
      const { send } = await startServing();
      expect(await send(CHAT, body)).toMatchObject({ status: 400, json: { error: { param: "body" } } });
    },
  );

  test.each([{}, { "transfer-encoding": "chunked" }])(
    "refuses a body over the limit, sent with %j",
    async (headers) => {
      const { chat } = await startServing({ maxBody: 0.01 });
      const { status, json } = await chat({ user: "x".repeat(11_000) }, headers);
      expect([status, json.error.message]).toEqual([413, expect.stringContaining("0.01 MiB")]);
    },
  );

  test.each(["owner/other", "./toy.gguf", "cons@2/other"])("does not load the model %s", async (model) => {
    const { chat } = await startServing();
    expect(await chat({ model })).toMatchObject({ status: 404, json: { error: { param: "model" } } });
  });

  test("caps a search's rounds", async () => {
    const { chat } = await startServing({ verifiers: new Map([["even", ({ steps }) => steps.map(() => 0.5)]]) });
    expect((await chat({ strategy: "beam@4:steps=65" })).json.error.message).toContain("steps may be 64 at most");
  });

  test("answers a wrong path or method in the same shape", async () => {
    const { send } = await startServing();
    const replies = [await send("/v1/embeddings", {}), await send(CHAT), await send("/v1/%zz/chat/completions", {})];
    expect(replies.map(({ status, json }) => [status, json.error.type])).toEqual(
      [404, 405, 400].map((status) => [status, "invalid_request_error"]),
    );
  });

  test("no value of any field is the server's fault", async () => {
    const { chat } = await startServing({ maxN: 4 });
    const names =
      "model messages n seed stop stream top_k tools tool_choice response_format strategy thinkfold max_tokens";
    const value = fc.oneof(
      fc.jsonValue(),
      fc.array(fc.dictionary(fc.constantFrom("role", "content", "type"), fc.jsonValue())),
    );
    await holds(
      fc.asyncProperty(fc.constantFrom(...names.split(" ")), value, async (name, given) => {
        expect([200, 400, 404]).toContain((await chat({ [name]: given })).status);
      }),
      200,
    );
  });
});

describe("access", () => {
  test("any address but loopback needs a key", async () => {
    await expect(startServing({ host: "0.0.0.0" })).rejects.toThrow("--api-key");
  });

  test("a key guards all but the health check and the page", async () => {
    const { send, chat } = await startServing({ apiKey: "right" });
    const statuses = await Promise.all(
      ["/health", "/", "/metrics", "/v1/models"].map(async (path) => (await send(path)).status),
    );
    expect(statuses).toEqual([200, 200, 401, 401]);
    const wrong = await chat({}, { authorization: "Bearer mistyped" });
    expect([wrong.status, wrong.body]).toEqual([401, expect.not.stringMatching(/right|mistyped/)]);
    expect((await chat({}, { authorization: "Bearer right" })).status).toBe(200);
  });

  test.each([
    [{ host: "other.example" }, 403],
    [{ host: "localhost.other.example" }, 403],
    [{ host: "127.0.0.1.other.example" }, 403],
    [{ host: "LLM.example:443" }, 200],
    [{ host: "[::1]:80" }, 200],
    [{ origin: "https://other.example" }, 403],
    [{ origin: "null" }, 403],
    [{ host: "localhost:1", origin: "http://localhost:2" }, 403],
    [{ host: "localhost:1", origin: "http://localhost:1" }, 200],
    [{ origin: "https://app.example" }, 200],
  ])("a request with %j gets %i", async (headers, status) => {
    const { chat } = await startServing({ allowHost: ["llm.example"], allowOrigin: ["https://app.example/"] });
    expect((await chat({ messages: SUM }, headers)).status).toBe(status);
  });

  test("an allowed origin's preflight needs no key, and it can read an error", async () => {
    const origin = "https://app.example";
    const { send, chat } = await startServing({ apiKey: "right", allowOrigin: [origin] });
    expect(
      await send(CHAT, undefined, { origin, "access-control-request-headers": "authorization" }, "OPTIONS"),
    ).toMatchObject({
      status: 204,
      headers: { "access-control-allow-origin": origin, "access-control-allow-headers": "authorization" },
    });
    expect(await chat({}, { origin })).toMatchObject({
      status: 401,
      headers: { "access-control-allow-origin": origin },
    });
  });
});
