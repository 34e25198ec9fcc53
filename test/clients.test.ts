/** The clients that people already have, against the built `thinkfold serve`; and our own AI SDK doors over HTTP. */
import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import Anthropic from "@anthropic-ai/sdk";
import { zodOutputFormat } from "@anthropic-ai/sdk/helpers/zod";
import { HumanMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { ChatOpenAI, OpenAIEmbeddings } from "@langchain/openai";
import { embed, Output, stepCountIs, wrapLanguageModel } from "ai";
import OpenAI from "openai";
import { zodResponseFormat, zodTextFormat } from "openai/helpers/zod";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { z } from "zod";
import { startThinkfold } from "../bench/support/servers.js";
import { thinkfold, thinkfoldMiddleware } from "../src/ai-sdk/index.js";
import {
  ADDING_MODEL,
  EMBEDDING,
  SIGNING_MODEL,
  startAddingUpstream,
  THOUGHT,
  TOKENS,
} from "./support/adding-upstream.js";
import { adder, BOTH_WAYS } from "./support/ai-sdk.js";
import { askFromPython, requirePythonClient } from "./support/clients.js";
import { startNode } from "./support/processes.js";

const model = `cons@3/${ADDING_MODEL}`;
const signer = `cons@3/${SIGNING_MODEL}`;
const question = "What is 6 + 7?";
const Sum = z.object({ sum: z.number() });
const Terms = z.object({ a: z.number(), b: z.number() });
const VOTE = { answer: "13", confidence: 2 / 3 };
const user = (content) => [{ role: "user", content }];

const servers = {};
beforeAll(async () => {
  servers.upstream = await startAddingUpstream();
  servers.serve = await startThinkfold(["--base-url", servers.upstream.url]);
  servers.baseURL = `${servers.serve.origin}/v1`;
}, 120_000);
afterAll(() => Promise.all([servers.upstream?.close(), servers.serve?.stop()]));
beforeEach(() => void servers.upstream.requests.splice(0));

describe.each([false, true])("OpenAI's client for Node, with stream: %s", (stream) => {
  const client = () => new OpenAI({ baseURL: servers.baseURL, apiKey: "unused", maxRetries: 0 });
  const streaming = stream ? { stream, stream_options: { include_usage: true } } : {};
  const ask = (fields) => {
    const { completions } = client().chat;
    const request = { model, ...streaming, ...fields };
    return stream ? completions.stream(request).finalChatCompletion() : completions.parse(request);
  };

  test("gets the winner, the tally and the bill of every sample", async () => {
    expect(await ask({ messages: user(question) })).toMatchObject({
      choices: [{ message: { role: "assistant", content: "The answer is: 13" }, finish_reason: "stop" }],
      usage: { prompt_tokens: 3 * TOKENS.prompt, completion_tokens: 3 * TOKENS.reply },
      thinkfold: VOTE,
    });
  });

  test("makes a whole round trip with a tool", async () => {
    const { seen, tools } = adder();
    const parameters = z.toJSONSchema(tools.add.inputSchema);
    const add = { name: "add", description: "Adds.", parameters, parse: JSON.parse, function: tools.add.execute };
    const request = { model, messages: user("Add 6 and 7."), tools: [{ type: "function", function: add }] };
    const text = await client()
      .chat.completions.runTools({ ...request, ...streaming })
      .finalContent();
    expect([seen, text]).toEqual([[[6, 7]], "The tool says 13."]);
  });

  test("parses a structured reply", async () => {
    const { choices } = await ask({ messages: user(question), response_format: zodResponseFormat(Sum, "sum") });
    expect(choices[0].message.parsed).toEqual({ sum: 13 });
  });

  test("gets the upstream's own reply where it names no strategy", async () => {
    const { id, choices } = await ask({ model: ADDING_MODEL, messages: user(question) });
    expect([id, choices[0].message.content]).toEqual(["chatcmpl-0", "The answer is: 14"]);
  });

  test("raises its own errors", async () => {
    const wrong = ask({ model: `cons@9999/${ADDING_MODEL}`, messages: user(question) });
    await expect(wrong).rejects.toMatchObject({ status: 400, param: "model" });
    await expect(ask({ messages: user("Please refuse.") })).rejects.toThrow("Not that one.");
  });
});

describe.each([false, true])("OpenAI's client for Node on the Responses API, with stream: %s", (stream) => {
  const ask = (fields) => {
    const { responses } = new OpenAI({ baseURL: servers.baseURL, apiKey: "unused", maxRetries: 0 });
    const request = { model, ...fields };
    return stream ? responses.stream(request).finalResponse() : responses.parse(request);
  };

  test("gets the winner, the tally and the bill of every sample", async () => {
    expect(await ask({ input: question })).toMatchObject({
      status: "completed",
      output: [{ type: "message", content: [{ text: "The answer is: 13" }] }],
      usage: { input_tokens: 3 * TOKENS.prompt, output_tokens: 3 * TOKENS.reply },
      thinkfold: VOTE,
    });
  });

  test("makes a whole round trip with a tool, and the upstream gets its signature back", async () => {
    const tools = [{ type: "function", name: "add", parameters: z.toJSONSchema(Terms), strict: true }];
    const input = user("Add 6 and 7.");
    const { output } = await ask({ model: signer, input, tools });
    const { call_id, arguments: written } = output.at(-1);
    expect(JSON.parse(written)).toEqual({ a: 6, b: 7 });
    const result = { type: "function_call_output", call_id, output: '{"sum":13}' };
    expect(await ask({ model: signer, input: [...input, ...output, result], tools })).toMatchObject({
      output: [{ summary: [{ text: THOUGHT }] }, { content: [{ text: "The tool says 13." }] }],
      thinkfold: { warnings: [] },
    });
  });

  test("parses a structured reply", async () => {
    const { output_parsed } = await ask({ input: question, text: { format: zodTextFormat(Sum, "sum") } });
    expect(output_parsed).toEqual({ sum: 13 });
  });

  test("raises its own errors", async () => {
    const stored = ask({ input: question, previous_response_id: "resp_1" });
    await expect(stored).rejects.toMatchObject({ status: 400, param: "previous_response_id" });
  });
});

describe.each([false, true])("Anthropic's client, with stream: %s", (stream) => {
  const ask = (fields) => {
    const { messages } = new Anthropic({ baseURL: servers.serve.origin, apiKey: "unused", maxRetries: 0 });
    const request = { model, max_tokens: 100, ...fields };
    return stream ? messages.stream(request).finalMessage() : messages.parse(request);
  };

  test("gets the winner and the bill of every sample", async () => {
    expect(await ask({ messages: user(question) })).toMatchObject({
      content: [{ type: "text", text: "The answer is: 13" }],
      stop_reason: "end_turn",
      usage: { input_tokens: 3 * TOKENS.prompt, output_tokens: 3 * TOKENS.reply },
    });
  });

  test("makes a whole round trip with a tool, and the upstream gets its signature back", async () => {
    const tools = [{ name: "add", input_schema: z.toJSONSchema(Terms) }];
    const messages = user("Add 6 and 7.");
    const { content, stop_reason } = await ask({ model: signer, messages, tools });
    expect([stop_reason, content]).toMatchObject([
      "tool_use",
      [{ thinking: THOUGHT }, { text: "I will add them." }, { name: "add", input: { a: 6, b: 7 } }],
    ]);
    const result = { type: "tool_result", tool_use_id: content[2].id, content: '{"sum":13}' };
    messages.push({ role: "assistant", content }, ...user([result]));
    expect((await ask({ model: signer, messages, tools })).content.at(-1).text).toBe("The tool says 13.");
  });

  test("parses a structured reply", async () => {
    const reply = await ask({ messages: user(question), output_config: { format: zodOutputFormat(Sum) } });
    expect(reply.parsed_output).toEqual({ sum: 13 });
  });

  test("raises its own errors", async () => {
    await expect(ask({ messages: user("Please refuse.") })).rejects.toMatchObject({
      status: 400,
      requestID: expect.stringMatching(/^req_/),
      error: { type: "error", error: { type: "invalid_request_error", message: expect.stringContaining("Not that") } },
    });
  });
});

describe.each([
  ["chat completions", { model }],
  ["the Responses API", { model: signer, useResponsesApi: true }],
])("LangChain.js on %s", (_, fields) => {
  const open = () => new ChatOpenAI({ ...fields, apiKey: "unused", configuration: { baseURL: servers.baseURL } });
  const gathered = async (runnable, messages) => {
    const chunks = [];
    for await (const chunk of await runnable.stream(messages)) chunks.push(chunk);
    return chunks.reduce((whole, chunk) => whole.concat(chunk));
  };

  test.each([
    ["invoke", (runnable, messages) => runnable.invoke(messages)],
    ["stream", gathered],
  ])("makes a whole round trip with a tool, by %s", async (_, ask) => {
    const add = tool(({ a, b }) => JSON.stringify({ sum: a + b }), {
      name: "add",
      description: "Adds.",
      schema: Terms,
    });
    const bound = open().bindTools([add]);
    const asked = new HumanMessage("Add 6 and 7.");
    const first = await ask(bound, [asked]);
    expect(first.tool_calls).toMatchObject([{ name: "add", args: { a: 6, b: 7 } }]);
    const second = await ask(bound, [asked, first, await add.invoke(first.tool_calls[0])]);
    expect([second.text, second.usage_metadata.output_tokens]).toEqual(["The tool says 13.", 3 * TOKENS.reply]);
  });

  test("gets an object", async () => {
    expect(await open().withStructuredOutput(Sum).invoke(question)).toEqual({ sum: 13 });
  });
});

describe.each(BOTH_WAYS)("the AI SDK's default OpenAI provider, by %s", (_, ask) => {
  const open = (name) => createOpenAI({ baseURL: servers.baseURL, apiKey: "unused" })(name);

  test.each([
    ["by references", {}],
    ["with nothing stored", { openai: { store: false } }],
  ])("makes a whole round trip with a tool, %s", async (_, providerOptions) => {
    const { seen, tools } = adder();
    const settings = { prompt: "Add 6 and 7.", tools, stopWhen: stepCountIs(2), providerOptions };
    const { text, reasoningText } = await ask({ model: open(signer), ...settings });
    expect([seen, text, reasoningText]).toEqual([[[6, 7]], "The tool says 13.", THOUGHT]);
  });

  test("gets an object, and the bill of every sample", async () => {
    expect(await ask({ model: open(model), prompt: question, output: Output.object({ schema: Sum }) })).toMatchObject({
      output: { sum: 13 },
      usage: { inputTokens: 3 * TOKENS.prompt, outputTokens: 3 * TOKENS.reply },
    });
  });
});

test("each client gets embeddings, at a base URL that names a strategy", async () => {
  const settings = { baseURL: `${servers.baseURL}/cons@3`, apiKey: "unused" };
  const [fromOpenAi, fromSdk, fromLangChain] = await Promise.all([
    new OpenAI(settings).embeddings.create({ model: "embedder", input: "Six." }),
    embed({ model: createOpenAI(settings).embedding("embedder"), value: "Six." }),
    new OpenAIEmbeddings({ model: "embedder", apiKey: "unused", configuration: settings }).embedQuery("Six."),
  ]);
  expect([fromOpenAi.data[0].embedding, fromSdk.embedding, fromLangChain]).toEqual(Array(3).fill(EMBEDDING));
});

test.for(["whole", "streamed"])("OpenAI's client for Python, %s", { timeout: 120_000 }, async (mode, { skip }) => {
  requirePythonClient(skip);
  const checks = "vote tool schema responses_vote responses_tool responses_schema embedding models error".split(" ");
  expect(await askFromPython(servers.baseURL, signer, mode, checks)).toMatchObject({
    vote: { text: "The answer is: 13", tokens: 3 * TOKENS.reply, ...VOTE },
    tool: { finish: "tool_calls", terms: { a: 6, b: 7 }, text: "The tool says 13." },
    schema: { sum: 13 },
    responses_vote: { text: "The answer is: 13", tokens: 3 * TOKENS.reply, ...VOTE },
    responses_tool: { terms: { a: 6, b: 7 }, text: "The tool says 13.", warnings: [] },
    responses_schema: { sum: 13 },
    embedding: EMBEDDING,
    models: expect.arrayContaining([ADDING_MODEL]),
    error: "temperature",
  });
});

const compatible = (baseURL) =>
  createOpenAICompatible({ name: "server", baseURL, includeUsage: true, supportsStructuredOutputs: true });

describe.each([
  ["serve", () => compatible(servers.baseURL)(model)],
  [
    "the provider",
    () => thinkfold(ADDING_MODEL, { baseUrl: servers.upstream.url, apiKey: "unused", strategy: "cons@3" }),
  ],
  [
    "the middleware",
    () =>
      wrapLanguageModel({
        model: compatible(servers.upstream.url)(ADDING_MODEL),
        middleware: thinkfoldMiddleware({ strategy: "cons@3" }),
      }),
  ],
])("the AI SDK through %s", (_, open) => {
  describe.each(BOTH_WAYS)("%s", (_, ask) => {
    test("gets the winner and the bill of every sample", async () => {
      expect(await ask({ model: open(), prompt: question, seed: 1, presencePenalty: 0.5 })).toMatchObject({
        text: "The answer is: 13",
        finishReason: "stop",
        usage: { inputTokens: 3 * TOKENS.prompt, outputTokens: 3 * TOKENS.reply },
      });
      const { requests } = servers.upstream;
      expect(new Set(requests.map(({ seed }) => seed)).size).toBe(3);
      expect(requests.map((request) => request.presence_penalty)).toEqual([0.5, 0.5, 0.5]);
    });

    test("makes a whole round trip with a tool", async () => {
      const { seen, tools } = adder();
      const { text } = await ask({ model: open(), prompt: "Add 6 and 7.", tools, stopWhen: stepCountIs(2) });
      expect([seen, text]).toEqual([[[6, 7]], "The tool says 13."]);
    });

    test("gets an object", async () => {
      const { output } = await ask({ model: open(), prompt: question, output: Output.object({ schema: Sum }) });
      expect(output).toEqual({ sum: 13 });
    });

    test("gets the upstream's refusal", async () => {
      const refused = ask({ model: open(), prompt: "Please refuse." });
      await expect(refused).rejects.toMatchObject({ message: expect.stringContaining("Not that one.") });
    });
  });
});

test("the example of the middleware runs", async () => {
  const { status, stdout } = await startNode(["examples/ai-sdk-middleware.js", servers.upstream.url, ADDING_MODEL])
    .ended;
  expect([status, stdout]).toEqual([0, expect.stringMatching(/^The answer is: 13\n\n13 after \d+ samples\n$/)]);
});
