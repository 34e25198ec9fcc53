/** Where a service differs from the others: each mock refuses what the real one does. */
import { generateText, stepCountIs } from "ai";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { adder, BOTH_WAYS } from "../../../test/support/ai-sdk.js";
import { loopback, type Script } from "../../../test/support/loopback.js";
import { SIGNATURE } from "../../../test/support/loopback-dialects.js";
import { thinkfold } from "../../ai-sdk/index.js";
import { execute } from "../../session/execute.js";
import { planChat } from "../../session/plan-chat.js";
import { openSession } from "../../session/session.js";
import { solve } from "../../session/solve.js";
import { DIALECT_NAMES } from "./options.js";
import { RemoteServer } from "./server.js";

vi.mock("../../support/http.js", async (original) => ({ ...(await original<object>()), backoffMs: () => 1 }));

const QUESTION = "What is 6 times 7?";

async function ask(script: Script, options = {}) {
  const server = await loopback(script);
  const result = await solve(QUESTION, { ...server.options, strategy: "single", seed: 1, ...options });
  return { result, server, bodies: server.asked.map(({ body }) => body) };
}

async function chat(script: Script, reply: object, messages = [{ role: "user", content: QUESTION }]) {
  const server = await loopback(script);
  const result = await execute(planChat(messages, reply, openSession({ ...server.options, strategy: "single" })));
  return { result, bodies: server.asked.map(({ body }) => body) };
}

async function streaming(events: object[], dialect: Script["dialect"] = "generic") {
  const body = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
  const fault = () => ({ status: 200, headers: { "content-type": "text/event-stream" }, body });
  return { ...(await loopback({ dialect, fault })).options, retries: 0 };
}

test.each([
  ["https://eu.api.openai.com/v1", "openai", "authorization"],
  ["https://generativelanguage.googleapis.com/v1beta/openai", "gemini", "authorization"],
  ["https://team.openai.azure.com/openai/v1", "azure", "api-key"],
  ["https://api.groq.com/openai/v1", "groq", "authorization"],
])("%s is known by its host, with no request", async (baseUrl, name, header) => {
  const server = new RemoteServer({ baseUrl, apiKey: "key" });
  vi.spyOn(server.upstream, "send").mockImplementation(() => expect.unreachable());
  expect(await server.kind.get()).toMatchObject({ name, headers: { [header]: expect.stringContaining("key") } });
});

describe("a schema", () => {
  const schema = z.object({ product: z.int(), factors: z.array(z.object({ name: z.string().min(1) })).max(2) });
  const answer = { product: 42, factors: [{ name: "six" }] };
  const reply = JSON.stringify(answer);

  test.each(DIALECT_NAMES)("gives a typed answer on %s", async (dialect) => {
    const { result, bodies } = await ask({ dialect, reply }, { schema });
    expect(result.answer).toEqual(answer);
    // Only Groq's differs by model, and so has to be learnt.
    expect(bodies).toHaveLength(dialect === "groq" ? 2 : 1);
    expect(JSON.stringify(bodies.at(-1)).match(/must fit/g)).toHaveLength(1);
  });

  test("keeps its bounds in words on Anthropic", async () => {
    const { bodies } = await ask({ dialect: "anthropic", reply }, { schema });
    expect(bodies[0].output_config.format.schema.properties.factors.description).toBe("(maxItems: 2)");
  });

  test.each([
    [schema, true],
    [z.object({ product: z.optional(z.int()) }), undefined],
  ])("is strict on OpenAI where it can be: %#", async (given, strict) => {
    const { bodies } = await ask({ dialect: "openai", reply }, { schema: given });
    expect(bodies.map(({ response_format }) => response_format.json_schema.strict)).toEqual([strict]);
  });

  test.each(["anthropic", "deepseek", "groq"] as const)(
    "that %s cannot enforce is put in the prompt",
    async (dialect) => {
      const map = { type: "object", additionalProperties: { type: "integer" } };
      const { result, bodies } = await chat({ dialect, reply: '{"a":1}' }, { responseFormat: { schema: map } });
      expect(result.answer).toBe('{"a":1}');
      expect(bodies.at(-1).system ?? bodies.at(-1).messages[0].content).toContain(JSON.stringify(map));
      expect(bodies.at(-1).output_config).toBeUndefined();
    },
  );

  test.each(["lm-studio", "anthropic", "deepseek"] as const)("may be left out on %s", async (dialect) => {
    const { result, bodies } = await chat({ dialect, reply: "{}" }, { responseFormat: {} });
    expect([result.answer, bodies.length]).toEqual(["{}", 1]);
    expect(JSON.stringify(bodies[0])).toMatch(/json/i);
  });
});

describe("a model that is not known to think", () => {
  const visible = `<think>${" hm".repeat(1400)}</think>The answer is 42.`;

  test.each<Script>([{ hiddenTokens: 1400 }, { reply: visible }, { reply: visible, ignores: ["stream"] }])(
    "gets room for it once a sample shows that it does: %#",
    async (script) => {
      const { result, server, bodies } = await ask(script, { strategy: "auto", answerType: "number" });
      expect(result).toMatchObject({ answer: "42", warnings: [], usage: server.billed });
      expect(bodies.map(({ max_tokens }) => max_tokens)).toEqual([1024, 1024, 1024, 16_384, 16_384, 16_384]);
      await solve(QUESTION, { ...server.options, strategy: "single", answerType: "number" });
      expect(server.asked.slice(6).map(({ body }) => body.max_tokens)).toEqual([16_384]);
    },
  );

  test("gets none for its name, or for running on", async () => {
    const { bodies } = await ask({ models: ["deep-thinker-r1"], reply: "on ".repeat(1100) });
    expect(bodies.map(({ max_tokens }) => max_tokens)).toEqual([1024]);
  });

  test("keeps the caller's limit", async () => {
    expect((await ask({ hiddenTokens: 1400 }, { maxTokens: 500 })).bodies).toHaveLength(1);
  });

  test("gets room at once when asked to think, and is told when not to", async () => {
    const on = await ask({ hiddenTokens: 1400 }, { thinking: true });
    expect([on.bodies[0].max_tokens, on.result.warnings]).toEqual([16_384, []]);
    expect((await ask({}, { thinking: true })).result.warnings).toEqual(["small showed no sign of thinking."]);
    expect((await ask({}, { thinking: false })).bodies[0].reasoning_effort).toBe("none");
  });

  test("brings a warning only if it thinks when it cannot be told not to", async () => {
    const off = { thinking: false, temperature: 1 };
    expect((await ask({ dialect: "openai" }, off)).result.warnings).toEqual([]);
    const { result } = await ask({ dialect: "openai", hiddenTokens: 9 }, off);
    expect(result.warnings).toContain("small thought, though it was asked not to.");
  });
});

describe.each(["llama.cpp", "ollama", "vllm"] as const)("Gemma 4 on %s", (dialect) => {
  // As ollama `model/renderers/gemma4.go` writes it. Only vLLM leaves thinking off by default.
  const template = ({ messages, think, chat_template_kwargs: given }) => {
    const thinks = think ?? given?.enable_thinking ?? dialect !== "vllm";
    return `${thinks ? "<|turn>system\n<|think|>\n<turn|>\n" : ""}<|turn>user\n${messages.at(-1).content}<turn|>\n<assistant>`;
  };
  const gemma: Script = { dialect, thinks: true, template, templateSource: "<|turn> <|channel>thought <channel|>" };

  test("has its thought cut, and closed with its own mark", async () => {
    const reply = ({ path, written }) =>
      written.includes("hm") ? " 42.\n" : `${path === "/api/chat" ? "<think>" : ""}${" hm".repeat(50)}`;
    const { result, server, bodies } = await ask({ ...gemma, reply }, { strategy: "budget@4", thinking: true });
    expect(result).toMatchObject({ answer: "42", thinking: expect.stringMatching(/^hm[ hm]*$/), warnings: [] });
    expect(bodies[1].prompt).toMatch(/<\|think\|>.*<assistant><\|channel>thought\n[ hm]+<channel\|>[^<]+$/s);
    // Ollama's raw route would drop a mark that is a control token.
    expect(server.asked[0]?.path === "/api/chat").toBe(dialect === "ollama");
  });

  test("is told not to think, with no empty thought of ours", async () => {
    const { bodies } = await ask({ ...gemma, reply: " 42" }, { strategy: "direct" });
    expect(bodies[0].prompt).not.toMatch(/think|channel/);
  });
});

test("gpt-oss on vLLM is known by its prompt, so its thought is closed with its own marks", async () => {
  const template = ({ messages }) =>
    `<|start|>system<|message|># Valid channels: analysis, commentary, final.<|end|><|start|>user<|message|>${messages[0].content}<|end|><|start|>assistant<assistant>`;
  const reply = ({ written }) => (written === "" ? `<|channel|>analysis<|message|>${" hm".repeat(99)}` : " 42");
  const { options, asked } = await loopback({ dialect: "vllm", template, reply });
  const { answer } = await solve("What is 6 times 7?", { ...options, strategy: "budget@30" });
  expect([answer, asked[0].path]).toEqual(["42", "/v1/completions"]);
  expect(asked.at(-1).written).toContain("<|channel|>final<|message|>");
});

test.each(["azure", "gemini"] as const)("a request to %s that stalls keeps its reservation", async (dialect) => {
  const server = await loopback({ dialect, fault: () => ({ after: 3, how: "stall" }) });
  const limits = { maxTokens: 160, prices: { prompt: 0, generated: 1e3 }, maxCost: 0.2, idleTimeout: 0.02 };
  await expect(solve(QUESTION, { ...server.options, strategy: "single", ...limits })).rejects.toThrow("silent");
  expect(server.asked).toHaveLength(1);
});

test("a limit on length is lowered to Groq's tokens a minute, unless the prompt alone is over them", async () => {
  const { result, server, bodies } = await ask({ dialect: "groq" }, { thinking: true });
  expect([result.answer, bodies.at(-1).max_completion_tokens]).toEqual(["42", 4096]);
  const long = solve("a ".repeat(8100), { ...server.options, strategy: "single" });
  await expect(long).rejects.toMatchObject({ status: 413 });
  expect(server.asked).toHaveLength(bodies.length + 1);
});

test("a model that must think is asked for its least effort on OpenRouter", async () => {
  const listed = { reasoning: { mandatory: true, supported_efforts: ["high", "minimal"] } };
  const { bodies } = await ask({ dialect: "openrouter", listed }, { strategy: "direct" });
  expect(bodies.map(({ reasoning }) => reasoning)).toEqual([{ effort: "minimal" }]);
  const unlisted = await ask({ dialect: "openrouter", listed }, { strategy: "direct", model: "other" });
  expect(unlisted.result.answer).toBe("42");
});

test("a Claude without adaptive thinking gets a budget, also under an alias", async () => {
  const listed = { type: "model", capabilities: { thinking: { types: { adaptive: { supported: false } } } } };
  const { bodies } = await ask({ dialect: "anthropic", listed }, { thinking: true, temperature: 1, model: "alias" });
  expect(bodies.map(({ thinking }) => thinking)).toEqual([{ type: "enabled", budget_tokens: 12_288 }]);
  const { result } = await ask({ dialect: "anthropic", listed }, { thinking: true, maxTokens: 500 });
  expect(result.warnings).toEqual([expect.stringMatching(/thinking, so it was left out/)]);
});

test("SGLang gets a raw prompt as tokens, so that it adds none of its own", async () => {
  const { server, bodies } = await ask({ dialect: "sglang", thinks: true });
  expect(String.fromCodePoint(...bodies[0].prompt)).toContain(QUESTION);
  expect(server.seen.findLast(({ path }) => path === "/tokenize")?.body.add_special_tokens).toBe(false);
});

test("Gemini's error is read from its list, with the wait that it asks for", async () => {
  const details = [{ "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "900s" }];
  const body = JSON.stringify([{ error: { code: 429, message: "No quota.", status: "RESOURCE_EXHAUSTED", details } }]);
  await expect(ask({ dialect: "gemini", fault: () => ({ status: 429, body }) })).rejects.toMatchObject({
    message: expect.stringContaining("answered 429: No quota. It asks for a wait of 900 seconds"),
    upstreamCode: "RESOURCE_EXHAUSTED",
  });
});

test.each([
  ["groq", { choices: [], x_groq: { error: "over_capacity" } }, "over_capacity"],
  ["anthropic", { type: "message_delta", delta: { text: "42", stop_reason: "schema_enforcement_failed" } }, "schema_"],
])("a reply that %s gives up is no sample", async (dialect, event, reason) => {
  const server = await streaming([event], dialect);
  await expect(solve(QUESTION, { ...server, model: "up", strategy: "single" })).rejects.toThrow(reason);
});

describe.each(BOTH_WAYS)("a tool loop under %s", (_, generate) => {
  async function loop(script: Script) {
    const toolCall = { name: "add", arguments: '{"a":40,"b":2}' };
    const server = await loopback({ reply: "<think>Add them.</think>", thinks: true, toolCall, ...script });
    const model = thinkfold("small", { ...server.options, strategy: "single" });
    const { steps } = await generate({ model, prompt: QUESTION, tools: adder().tools, stopWhen: stepCountIs(2) });
    expect(steps).toHaveLength(2);
    return server.asked.at(-1)?.body;
  }

  test("gives DeepSeek its thought back, or an empty one", async () => {
    expect((await loop({ dialect: "deepseek" })).messages[1].reasoning_content).toBe("Add them.");
    expect((await loop({ dialect: "deepseek", reply: "" })).messages[1].reasoning_content).toBe("");
  });

  test("gives Gemini and Anthropic their signatures back", async () => {
    const [call] = (await loop({ dialect: "gemini" })).messages[1].tool_calls;
    expect(call.extra_content.google.thought_signature).toBe(SIGNATURE);
    const [block] = (await loop({ dialect: "anthropic" })).messages[1].content;
    expect(block).toEqual({ type: "thinking", thinking: "Add them.", signature: SIGNATURE });
  });

  test("leaves out a field that Groq refuses", async () => {
    expect((await loop({ dialect: "groq" })).messages[1]).not.toHaveProperty("reasoning_content");
  });
});

describe("a broken stream of tool calls", () => {
  const [ONE, TWO] = ['{"a":1,"b":2}', '{"a":3,"b":4}'];
  const [HEAD, TAIL] = [ONE.slice(0, 6), ONE.slice(6)];
  const part = (index, id, name, written) => ({ index, id, function: { name, arguments: written } });
  const none = undefined;

  test.each([
    ["two ids at one index", [part(0, "x", "add", ONE), part(0, "y", "add", TWO)], [ONE, TWO]],
    ["two ids for calls that are alike", [part(0, "x", "add", ONE), part(0, "y", "add", ONE)], [ONE, ONE]],
    ["one id at two indices", [part(0, "x", "add", ONE), part(1, "x", "add", TWO)], [ONE, TWO]],
    ["two calls with no id or index", [part(none, none, "add", ONE), part(none, none, "add", TWO)], [ONE, TWO]],
    ["a stray index", [part(0, "x", "add", HEAD), part(1, none, none, TAIL)], [ONE]],
    ["a name in every part", [part(none, none, "add", HEAD), part(none, none, "add", TAIL)], [ONE]],
    ["a new id in every part", [part(0, "x", "add", HEAD), part(0, "y", none, TAIL)], [ONE]],
    ["the arguments again", [part(0, "x", "add", HEAD), part(0, none, none, TAIL), part(0, "x", "add", ONE)], [ONE]],
  ])("with %s", async (_, parts, expected) => {
    const events = [...parts.map((call) => ({ delta: { tool_calls: [call] } })), { finish_reason: "tool_calls" }];
    const server = await streaming(events.map((choice) => ({ choices: [choice] })));
    const model = thinkfold("up", { ...server, strategy: "single" });
    const { toolCalls } = await generateText({ model, prompt: QUESTION, tools: adder().tools });
    expect(toolCalls.map(({ input }) => JSON.stringify(input))).toEqual(expected);
  });
});

test("the provider passes on the highest efforts, and a file of text", async () => {
  const server = await loopback();
  const file = { type: "file", mediaType: "text/plain", data: { type: "text", text: "Six sevens." } };
  const prompt = [{ role: "user", content: [{ type: "text", text: "Read this." }, file] }];
  await thinkfold("small", { ...server.options, strategy: "single" }).doGenerate({ prompt, reasoning: "max" });
  const messages = [{ content: "Read this.\nSix sevens." }];
  expect(server.asked[0]?.body).toMatchObject({ reasoning_effort: "max", messages });
});
