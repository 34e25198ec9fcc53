import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, Output } from "ai";
import OpenAI from "openai";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { startThinkfold } from "../../bench/support/servers.js";
import { thinkfold } from "../../src/ai-sdk/index.js";
import { adder, streamed } from "../support/ai-sdk.js";
import { askFromPython, requirePythonClient } from "../support/clients.js";
import { openSmallEngine, requireSmallModel, SMALL_MODEL } from "../support/real-engine.js";

const prompt = "What is the capital of France?";
const short = { seed: 1, maxOutputTokens: 48 };

test("the AI SDK's provider votes, streams and fills a schema on the embedded model", async ({ skip }) => {
  const { model: loaded, stats } = await openSmallEngine(skip, { threads: 1 });
  const model = thinkfold(loaded, { strategy: "cons@3" });
  const { text, usage, providerMetadata } = await generateText({ model, prompt, ...short });
  expect([text, providerMetadata.thinkfold.answer].join()).toMatch(/Paris.*Paris/s);
  expect(usage.outputTokens).toBe((await stats()).sampledTokens);

  const lone = await streamed({
    model: thinkfold(loaded, { strategy: "greedy", answerType: "free" }),
    prompt,
    ...short,
  });
  expect(lone.text).toContain("Paris");
  expect(lone.pieces.length).toBeGreaterThan(1);

  const schema = z.object({ capital: z.enum(["Paris", "Rome"]) });
  expect((await streamed({ model, prompt, output: Output.object({ schema }), ...short })).output).toEqual({
    capital: "Paris",
  });
});

test("OpenAI's clients and the AI SDK use serve on the embedded model", async ({ skip }) => {
  await requireSmallModel(skip);
  const server = await startThinkfold(["--model", SMALL_MODEL, "--threads", "1", "--device", "cpu"], process.env);
  onTestFinished(server.stop);
  const baseURL = `${server.origin}/v1`;
  const model = `cons@3/${SMALL_MODEL}`;

  const request = { model, messages: [{ role: "user", content: prompt }], seed: 1, max_tokens: 48 };
  const completion = await new OpenAI({ baseURL, apiKey: "unused" }).chat.completions
    .stream(request)
    .finalChatCompletion();
  expect(completion.thinkfold.answer).toContain("Paris");

  const { seen, tools } = adder();
  const { steps } = await generateText({
    model: createOpenAICompatible({ name: "server", baseURL })(model),
    prompt: "Add 6 and 7.",
    tools,
    prepareStep: ({ stepNumber }) => ({ toolChoice: stepNumber === 0 ? "required" : "none" }),
    stopWhen: ({ steps }) => steps.length === 2,
    ...short,
  });
  expect(seen.length).toBeGreaterThan(0);
  expect(steps.map(({ text }) => text !== "")).toEqual([false, true]);

  requirePythonClient(skip);
  const { schema } = await askFromPython(baseURL, model, "streamed", ["schema"]);
  expect(schema).toEqual({ sum: expect.any(Number) });
});
