/** The clients that people already have, against the built `thinkfold serve`; and our own AI SDK doors over HTTP. */
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { Output, stepCountIs, wrapLanguageModel } from "ai";
import OpenAI from "openai";
import { zodResponseFormat } from "openai/helpers/zod";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { z } from "zod";
import { startThinkfold } from "../bench/support/servers.js";
import { thinkfold, thinkfoldMiddleware } from "../src/ai-sdk/index.js";
import { ADDING_MODEL, startAddingUpstream, TOKENS } from "./support/adding-upstream.js";
import { adder, BOTH_WAYS } from "./support/ai-sdk.js";
import { askFromPython, requirePythonClient } from "./support/clients.js";
import { startNode } from "./support/processes.js";

const model = `cons@3/${ADDING_MODEL}`;
const question = "What is 6 + 7?";
const Sum = z.object({ sum: z.number() });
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

test.for(["whole", "streamed"])("OpenAI's client for Python, %s", { timeout: 120_000 }, async (mode, { skip }) => {
  requirePythonClient(skip);
  expect(
    await askFromPython(servers.baseURL, model, mode, ["vote", "tool", "schema", "models", "error"]),
  ).toMatchObject({
    vote: { text: "The answer is: 13", tokens: 3 * TOKENS.reply, ...VOTE },
    tool: { finish: "tool_calls", terms: { a: 6, b: 7 }, text: "The tool says 13." },
    schema: { sum: 13 },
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
