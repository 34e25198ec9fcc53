import { createProviderRegistry, generateText, Output, stepCountIs } from "ai";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { adder, BOTH_WAYS, streamed } from "../../test/support/ai-sdk.js";
import { scriptedModel } from "../testing.js";
import { createThinkfold, thinkfold } from "./index.js";

const prompt = "What is 6 times 7?";
const says = (answer) => `The answer is: ${answer}`;
const VOTES = [says(41), says(42), says(42)];
const calling = (input) => ({ toolCalls: [{ name: "add", arguments: input }] });
const voting = (script, options) => thinkfold(scriptedModel(script), { strategy: "cons@3", ...options });

/** A model that notes the prompts that it gets. */
function listening(options) {
  const prompts = [];
  const script = (context) => {
    prompts.push(context.prompt);
    return says(42);
  };
  return { prompts, model: voting(script, options) };
}

describe.each(BOTH_WAYS)("%s", (_, ask) => {
  test("gives the winner, its thought, the tally and the bill of every sample", async () => {
    const scripted = scriptedModel(
      VOTES.map((text, index) => `<think> Thought ${index}. </think> ${text}`),
      { thinking: "model" },
    );
    const result = await ask({ model: thinkfold(scripted, { strategy: "cons@3" }), prompt, seed: 5 });
    expect(result).toMatchObject({ text: says(42), reasoningText: "Thought 1.", finishReason: "stop", warnings: [] });
    expect(result.usage.outputTokens).toBe(scripted.generatedTokens);
    expect(result.providerMetadata.thinkfold).toMatchObject({
      answer: "42",
      confidence: 2 / 3,
      tally: [{ answer: "42" }, { answer: "41" }],
      usage: { promptTokens: result.usage.inputTokens },
      seed: 5,
    });
  });

  test("corrects a draft with a critic", async () => {
    const critic = scriptedModel(["It is one short."]);
    const result = await ask({ model: voting([says(41), says(42)], { strategy: "rci", critic }), prompt });
    expect(result.text).toBe(says(42));
    expect(result.providerMetadata.thinkfold.trace).toMatchObject([
      { before: "41", after: "42", steps: [{ text: "It is one short." }, { name: "revise" }] },
    ]);
  });

  test("makes a whole round trip with a tool", async () => {
    const first = ['{"a":1,"b":7}', '{"a":6,"b":7}', '{"b":7,"a":6}'].map(calling);
    let history = [];
    const model = voting(({ messages, sample }) => {
      history = messages;
      return messages.length === 1 ? first[sample] : `It is ${JSON.parse(messages[2].content).sum}.`;
    });
    const { seen, tools } = adder();
    const { text, steps } = await ask({ model, prompt: "Add 6 and 7.", tools, stopWhen: stepCountIs(2) });
    expect([text, seen]).toEqual(["It is 13.", [[6, 7]]]);
    expect(steps.map(({ finishReason }) => finishReason)).toEqual(["tool-calls", "stop"]);
    const id = steps[0].toolCalls[0].toolCallId;
    expect(history).toMatchObject([{}, { toolCalls: [{ id, name: "add" }] }, { role: "tool", toolCallId: id }]);
  });

  test("gives an object that fits the schema, without the words around it", async () => {
    const model = voting(['{"n":"x"}', 'Here:\n```json\n{"n":2}\n```', '{"n": 2}']);
    const { output } = await ask({ model, prompt, output: Output.object({ schema: z.object({ n: z.number() }) }) });
    expect(output).toEqual({ n: 2 });
  });

  test("a thought that its budget cut is not a reply that was cut off", async () => {
    const script = ({ text }) => (text.includes("</think>") ? says(42) : "hm ".repeat(50));
    const model = thinkfold(scriptedModel(script, { thinking: "template" }), { strategy: "budget@8" });
    expect((await ask({ model, prompt })).finishReason).toBe("stop");
  });

  test("says when the reply was cut off", async () => {
    const model = voting(["one two three four five six"], { strategy: "single" });
    expect(await ask({ model, prompt: "Count.", maxOutputTokens: 3 })).toMatchObject({
      text: "one two three",
      finishReason: "length",
    });
  });

  test("an abort stops the generation", async () => {
    const controller = new AbortController();
    const scripted = scriptedModel(["word ".repeat(500)]);
    const onEvent = ({ generatedTokens }) => generatedTokens === 6 && controller.abort();
    const model = thinkfold(scripted, { strategy: "cons@3", onEvent });
    await expect(ask({ model, prompt, abortSignal: controller.signal })).rejects.toMatchObject({ name: "AbortError" });
    expect(scripted.generatedTokens).toBe(6);
  });
});

const FORCED = { maxOutputTokens: 20, providerOptions: { thinkfold: { answerType: "number" } } };

test.each([
  ["a thought", ["<think> Well, now. </think> One two END three"], { thinking: "model" }, { stopSequences: ["END"] }],
  ["a forced answer", ({ text }) => (text ? " 42" : `\n ${"and so ".repeat(20)}`), {}, FORCED],
])("a lone sample with %s streams as it is written, and comes to the same", async (_, script, options, settings) => {
  const call = { model: thinkfold(scriptedModel(script, options), { strategy: "single" }), prompt, ...settings };
  const [whole, live] = [await generateText(call), await streamed(call)];
  expect(live.pieces.length).toBeGreaterThan(1);
  expect([live.text, live.reasoningText, live.usage]).toEqual([whole.text, whole.reasoningText, whole.usage]);
});

test("where no tool call is valid, the SDK gets one to report", async () => {
  const { toolCalls } = await generateText({ model: voting([calling("{oops")]), prompt, tools: adder().tools });
  expect(toolCalls).toMatchObject([{ toolName: "add", invalid: true }]);
});

test("the system prompt, history, images, stops and tool choice reach the model", async () => {
  const { model, prompts } = listening();
  const image = { type: "file", mediaType: "image/png", data: new Uint8Array([1, 2]) };
  const messages = [
    { role: "user", content: "Hello." },
    { role: "assistant", content: "Hello!" },
    { role: "user", content: [{ type: "text", text: prompt }, image] },
  ];
  const settings = { tools: adder().tools, toolChoice: "none", stopSequences: ["END"] };
  await generateText({ model, system: "Be exact.", messages, ...settings });
  expect(prompts[0]).toMatchObject({
    messages: [
      { role: "system", content: "Be exact." },
      ...messages.slice(0, 2),
      { content: prompt, attachments: [{ image_url: { url: "data:image/png;base64,AQI=" } }] },
    ],
    tools: [{ name: "add", description: "Adds two numbers.", parameters: { required: ["a", "b"] } }],
    toolChoice: "none",
    stop: ["END"],
  });
});

test("a call's options override the model's, and those the provider's", async () => {
  const provider = createThinkfold({ strategy: "cons@2", seed: 1 });
  const used = async (options, call) => {
    const { providerMetadata } = await generateText({
      model: provider(scriptedModel(VOTES), options),
      prompt,
      ...call,
    });
    return [providerMetadata.thinkfold.strategy, providerMetadata.thinkfold.seed];
  };
  expect(await used({ seed: undefined })).toEqual(["cons@2", 1]);
  expect(await used({ strategy: "cons@3" })).toEqual(["cons@3", 1]);
  const call = { seed: 2, providerOptions: { thinkfold: { strategy: "cons@4" } } };
  expect(await used({ strategy: "cons@3" }, call)).toEqual(["cons@4", 2]);
});

test("warns of the settings that it does not follow", async () => {
  const tools = { search: { type: "provider", id: "other.search", args: {}, inputSchema: z.object({}) } };
  const settings = { presencePenalty: 1, frequencyPenalty: 0, headers: { trace: "1" }, tools };
  const { warnings } = await generateText({ model: voting(VOTES), prompt, ...settings });
  expect(warnings.map(({ feature }) => feature)).toEqual(["presencePenalty", "the tool search", "headers"]);
});

test("fits a registry of providers", () => {
  const registry = createProviderRegistry({ thinkfold });
  expect(registry.languageModel("thinkfold:owner/name:Q4_0").modelId).toBe("owner/name:Q4_0");
  expect(() => registry.embeddingModel("thinkfold:any")).toThrow(/only language models/);
});

test("bad input is refused by name", async () => {
  expect(() => thinkfold("m", { stratgy: "cons" })).toThrow(/strategy/);
  expect(() => thinkfold("m", { strategy: "cons@0" })).toThrow(/cons/);
  expect(() => thinkfold({ strategy: "cons@8" })).toThrow(/model.*then options/);
  expect(() => thinkfold("m", { apiKey: "secret" })).toThrow(/^apiKey is for a remote model/);
  const model = voting(VOTES);
  const providerOptions = { thinkfold: { baseUrl: "http://127.0.0.1:1" } };
  await expect(generateText({ model, prompt, providerOptions })).rejects.toThrow(/no option "baseUrl"/);
  const content = [{ type: "file", mediaType: "application/zip", data: new Uint8Array(1) }];
  await expect(generateText({ model, messages: [{ role: "user", content }] })).rejects.toThrow(/application\/zip/);
});
