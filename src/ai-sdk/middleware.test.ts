import { APICallError, generateText, Output, stepCountIs, wrapLanguageModel } from "ai";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { adder, BOTH_WAYS, streamed } from "../../test/support/ai-sdk.js";
import { PROMPT_TOKENS, sdkModel } from "../../test/support/sdk-model.js";
import { holds } from "../../test/support/seeded.js";
import { thinkfoldMiddleware } from "./index.js";

const prompt = "What is 6 times 7?";
const says = (answer) => `The answer is: ${answer}`;
const VOTES = [says(41), says(42), `So: ${says(42)}`];
const calling = (toolCallId, input) => ({
  content: [{ type: "tool-call", toolCallId, toolName: "add", input, providerMetadata: { fake: { toolCallId } } }],
  finish: "tool-calls",
});

function wrap(script, options) {
  const inner = sdkModel(script);
  const middleware = thinkfoldMiddleware({ strategy: "cons@3", ...options });
  return { calls: inner.calls, model: wrapLanguageModel({ model: inner, middleware }) };
}

describe.each(BOTH_WAYS)("%s", (name, ask) => {
  test("gives the winner, the tally and the bill of every sample", async () => {
    const { model, calls } = wrap(VOTES.map((text) => ({ text, tokens: 20, reasoning: 15 })));
    const result = await ask({ model, prompt });
    expect(result).toMatchObject({ text: says(42), finishReason: "stop", warnings: [], response: { id: "reply-1" } });
    expect(result.usage).toMatchObject({
      inputTokens: 3 * PROMPT_TOKENS,
      inputTokenDetails: { cacheReadTokens: 12, cacheWriteTokens: 3, noCacheTokens: 15 },
      outputTokens: 60,
      outputTokenDetails: { reasoningTokens: 45, textTokens: 15 },
    });
    expect(result.providerMetadata).toMatchObject({
      fake: { index: 1 },
      thinkfold: { answer: "42", confidence: 2 / 3, tally: [{ count: 2 }, { count: 1 }], usage: { estimated: false } },
    });
    expect(calls.map((call) => call.streamed)).toEqual(Array(3).fill(name === "streamText"));
  });

  test("corrects a draft, and gives only the revision", async () => {
    const { model, calls } = wrap([says(41), "It is one short.", says(42)], { strategy: "rci" });
    const result = await ask({ model, prompt });
    expect(result).toMatchObject({ text: says(42), warnings: [], usage: { inputTokens: 3 * PROMPT_TOKENS } });
    expect(result.providerMetadata.thinkfold.trace).toMatchObject([{ before: "41", after: "42" }]);
    expect(JSON.stringify(calls[1].prompt)).toContain(says(41));
    expect(JSON.stringify(calls[2].prompt.at(-1))).toContain("It is one short.");
  });

  test.each(["rci", "reflexion"])("shows the question's image to every step of %s", async (strategy) => {
    const { model, calls } = wrap([says(41), `Verdict: wrong\n${says(42)}`, says(42), says(42)], { strategy });
    const image = { type: "file", data: new Uint8Array([1, 2, 3]), mediaType: "image/png" };
    await ask({ model, messages: [{ role: "user", content: [image, { type: "text", text: prompt }] }] });
    expect(calls.length).toBeGreaterThan(2);
    for (const call of calls) expect(call.prompt[0].content[0]).toMatchObject({ mediaType: "image/png" });
  });

  test("asks for a critique without the call's tools or format", async () => {
    const { model, calls } = wrap(['{"n":1}', "Wrong.", '{"n":2}'], { strategy: "rci" });
    const output = Output.object({ schema: z.object({ n: z.number() }) });
    expect((await ask({ model, prompt, output, tools: adder().tools })).text).toBe('{"n":2}');
    expect(calls.map((call) => [call.responseFormat?.type, call.tools?.length])).toEqual([
      ["json", 1],
      [undefined, undefined],
      ["json", 1],
    ]);
  });

  test("runs the winning tool call once, and gives it back to the provider as it came", async () => {
    const first = [calling("a", '{"a":1,"b":7}'), calling("b", '{"a":6,"b":7}'), calling("c", '{"b":7, "a":6.0}')];
    const { model, calls } = wrap((_, index) => first[index] ?? "It is 13.");
    const { seen, tools } = adder();
    const result = await ask({ model, prompt: "Add 6 and 7.", tools, stopWhen: stepCountIs(2) });
    expect(seen).toEqual([[6, 7]]);
    expect(result.text).toBe("It is 13.");
    expect(result.totalUsage.inputTokens).toBe(6 * PROMPT_TOKENS);
    expect(calls[5].tools).toMatchObject([{ name: "add" }]);
    expect(calls[5].prompt).toMatchObject([
      { role: "user", content: [{ text: "Add 6 and 7." }] },
      { role: "assistant", content: [{ toolCallId: "b", providerOptions: { fake: { toolCallId: "b" } } }] },
      { role: "tool", content: [{ toolCallId: "b", output: { value: { sum: 13 } } }] },
    ]);
  });

  test("votes over the objects that fit the schema", async () => {
    const replies = ['{"n":"x"}', '{"n":"x"}', '{"n":"x"}', 'Here:\n```json\n{"n":2}\n```', '{"n":1}', '{ "n": 2 }'];
    const { model, calls } = wrap(replies, { strategy: "cons@6" });
    const { output } = await ask({ model, prompt, output: Output.object({ schema: z.object({ n: z.number() }) }) });
    expect(output).toEqual({ n: 2 });
    expect(calls[0].responseFormat).toMatchObject({ type: "json", schema: { required: ["n"] } });
  });

  test("keeps the winner's reasoning with its signature", async () => {
    const thinking = (answer, index) => ({
      content: [
        { type: "reasoning", text: `Thought ${index}.`, providerMetadata: { fake: { signature: index } } },
        { type: "text", text: says(answer) },
      ],
    });
    const { content } = await ask({ model: wrap([41, 42, 42].map(thinking)).model, prompt });
    expect(content[0]).toMatchObject({ text: "Thought 1.", providerMetadata: { fake: { signature: 1 } } });
  });

  test("reports a lost sample, and fails with the provider's error when most are lost", async () => {
    const error = new APICallError({ message: "Busy.", url: "", requestBodyValues: {}, statusCode: 400 });
    const { providerMetadata, warnings } = await ask({ model: wrap([error, says(42), says(42)]).model, prompt });
    expect(providerMetadata.thinkfold).toMatchObject({ answer: "42", usage: { promptTokens: 2 * PROMPT_TOKENS } });
    expect(warnings).toEqual([{ type: "other", message: expect.stringMatching(/lost.*Busy/) }]);
    await expect(ask({ model: wrap([error, error, says(42)]).model, prompt })).rejects.toBe(error);
  });

  test("lets the SDK retry an outage", async () => {
    const fields = { url: "", requestBodyValues: {}, statusCode: 429, responseHeaders: { "retry-after-ms": "1" } };
    const { model } = wrap((_, index) => (index < 3 ? new APICallError({ message: "Later.", ...fields }) : says(42)));
    expect((await ask({ model, prompt })).text).toBe(says(42));
  });

  test("an abort cancels every call, and sends none that was waiting", async () => {
    const { model, calls } = wrap([{ text: "Well", after: "stall" }], { maxRequests: 2 });
    const controller = new AbortController();
    const asked = ask({ model, prompt, abortSignal: controller.signal });
    await expect.poll(() => calls.length).toBe(2);
    controller.abort();
    await expect(asked).rejects.toMatchObject({ name: "AbortError" });
    expect(calls.map(({ abortSignal }) => abortSignal.aborted)).toEqual([true, true]);
  });

  test("a time limit ends calls that are silent", async () => {
    const { model, calls } = wrap([says(42), { text: "Well", after: "stall" }], { strategy: "cons@2", maxSeconds: 1 });
    const { providerMetadata } = await ask({ model, prompt });
    expect(providerMetadata.thinkfold).toMatchObject({ stopReason: "time-limit", usage: { estimated: true } });
    expect(calls[1].abortSignal.aborted).toBe(true);
  });
});

test("leaves unset settings to the provider, and passes the rest on", async () => {
  const { model, calls } = wrap(VOTES);
  const { providerMetadata } = await generateText({ model, prompt });
  expect(calls[0]).toMatchObject({
    temperature: undefined,
    topP: undefined,
    maxOutputTokens: undefined,
    seed: undefined,
  });
  expect(providerMetadata.thinkfold.seed).toBeUndefined();

  const settings = { temperature: 1, topP: 0.9, maxOutputTokens: 50, presencePenalty: 1, stopSequences: ["END"] };
  const providerOptions = { fake: { effort: "low" }, thinkfold: { strategy: "greedy" } };
  await generateText({ model, prompt, ...settings, headers: { trace: "1" }, providerOptions });
  expect(calls.slice(3)).toMatchObject([{ ...settings, temperature: 0, headers: { trace: "1" } }]);
  expect(calls[3].providerOptions).toEqual({ fake: { effort: "low" } });
});

test("a seed gives each sample one of its own, the same each time", async () => {
  const { model, calls } = wrap(VOTES);
  for (const seed of [7, 7, 8]) await generateText({ model, prompt, seed });
  const seeds = calls.map(({ seed }) => seed);
  expect(seeds.slice(3, 6)).toEqual(seeds.slice(0, 3));
  expect(new Set(seeds).size).toBe(6);
  expect(seeds.every((seed) => Number.isInteger(seed) && seed >= 0 && seed < 2 ** 31)).toBe(true);
});

test("history and files reach the provider, with the instruction after them", async () => {
  const { model, calls } = wrap(VOTES, { answerType: "number" });
  const image = { type: "file", mediaType: "image/png", data: new Uint8Array([1, 2]) };
  const messages = [
    { role: "user", content: "Hello." },
    { role: "assistant", content: "Hello!" },
    { role: "user", content: [{ type: "text", text: "How many dots?" }, image] },
  ];
  await generateText({ model, system: "Be exact.", messages });
  expect(calls[0].prompt).toMatchObject([
    { role: "system", content: "Be exact." },
    { role: "user", content: [{ text: "Hello." }] },
    { role: "assistant", content: [{ text: "Hello!" }] },
    { role: "user", content: [{ text: "How many dots?" }, image, { text: expect.stringContaining("The answer is:") }] },
  ]);
});

test("short cancels the longer streams, and calls their bill an estimate", async () => {
  const endless = { text: "and so on ".repeat(20), after: "stall" };
  const { model, calls } = wrap([endless, says(42), endless], { strategy: "short@3:keep=0.3", streamSamples: true });
  const { text, usage, providerMetadata } = await generateText({ model, prompt });
  expect(text).toBe(says(42));
  expect(calls.every(({ abortSignal }) => abortSignal.aborted)).toBe(true);
  expect(usage.inputTokens).toBe(3 * PROMPT_TOKENS);
  expect(usage.outputTokens).toBeGreaterThanOrEqual(15);
  expect(providerMetadata.thinkfold.usage.estimated).toBe(true);
});

test("a stream that breaks is charged, and never votes", async () => {
  const broken = ["error", "cut"].map((after) => ({ text: says(41), after }));
  const { providerMetadata } = await streamed({
    // They break last, when the others have shown the prompt's true count.
    model: wrap([...VOTES, ...broken], { strategy: "cons@5" }).model,
    prompt,
  });
  expect(providerMetadata.thinkfold).toMatchObject({
    answer: "42",
    candidates: [{}, {}, {}, { status: "failed" }, { status: "failed" }],
    usage: { promptTokens: 5 * PROMPT_TOKENS, generatedTokens: 2 * 5 + 16, estimated: true },
    warnings: [expect.stringMatching(/^2 samples were lost/)],
  });
});

test("a lone sample streams as it is written, and its failure is an error in the stream", async () => {
  const { model } = wrap(["One two three.", { text: "One two", after: "error" }], { strategy: "single" });
  const { pieces, usage, response } = await streamed({ model, prompt: "Count." });
  expect([pieces, usage.outputTokens, response.id]).toEqual([["One", " two", " three."], 4, "reply-0"]);
  await expect(streamed({ model, prompt: "Count." })).rejects.toThrow("The worker crashed.");
});

test("a reader that cancels stops the call", async () => {
  const { model, calls } = wrap([{ text: "One two", after: "stall" }], { strategy: "single" });
  const { stream } = await model.doStream({ prompt: [{ role: "user", content: [{ type: "text", text: "Count." }] }] });
  await stream.cancel();
  expect(calls[0].abortSignal.aborted).toBe(true);
});

test("missing counts, a provider's warning and its own limit are each told once", async () => {
  const warning = { type: "unsupported", feature: "topK" };
  const { model } = wrap([{ text: "Six sevens are", tokens: null, finish: "length", warnings: [warning] }]);
  const { finishReason, warnings, providerMetadata } = await generateText({ model, prompt });
  expect(finishReason).toBe("length");
  expect(providerMetadata.thinkfold).toMatchObject({ answer: null, usage: { generatedTokens: 12, estimated: true } });
  expect(warnings.slice(0, 2)).toEqual([
    warning,
    { type: "other", message: "3 of 3 samples ran into a limit (the model's own)." },
  ]);
});

test("a provider's own tool reaches it, and is said to run for each sample", async () => {
  const { model, calls } = wrap(VOTES);
  const tools = { search: { type: "provider", id: "fake.search", args: { depth: 2 }, inputSchema: z.object({}) } };
  const { warnings } = await streamed({ model, prompt, tools, includeRawChunks: true });
  expect(calls[0].tools).toMatchObject([{ id: "fake.search", args: { depth: 2 } }]);
  expect(warnings).toMatchObject([
    { message: expect.stringContaining("each sample") },
    { feature: "includeRawChunks" },
  ]);
});

test("universal's judge gets neither the caller's tools nor its format", async () => {
  const { model, calls } = wrap(["Red.", "Blue.", "CHOICE: 2"], { strategy: "universal@2" });
  const { text } = await generateText({ model, prompt: "Name a colour.", tools: adder().tools });
  expect(text).toBe("Blue.");
  expect(calls.map(({ tools }) => tools?.length)).toEqual([1, 1, undefined]);
});

test("a verifier of your own scores whole samples", async () => {
  const verifier = ({ steps }) => steps.map((step) => (step.includes("41") ? 0.9 : 0.1));
  const { text } = await generateText({ model: wrap(VOTES, { strategy: "best-of@3", verifier }).model, prompt });
  expect(text).toBe(says(41));
});

test.each(["think@4", "self-certainty@4", "deepconf@4", "budget@64"])(
  "%s is refused before any call",
  async (strategy) => {
    const { model, calls } = wrap(VOTES, { strategy });
    await expect(generateText({ model, prompt })).rejects.toThrow(/^wordy of fake .*baseUrl.*cons/);
    expect(calls).toEqual([]);
  },
);

test("wrong options are refused by name, and a call cannot name a server or a file", async () => {
  expect(() => thinkfoldMiddleware({ strategy: "conz@3" })).toThrow(/cons/);
  expect(() => thinkfoldMiddleware({ baseUrl: "http://127.0.0.1:1" })).toThrow(/no option "baseUrl"/);
  const ask = (thinkfold) => generateText({ model: wrap(VOTES).model, prompt, providerOptions: { thinkfold } });
  await expect(ask({ verifier: "./mine.js" })).rejects.toThrow(/no option "verifier"/);
  await expect(ask({ maxTotalTokens: -1 })).rejects.toThrow(/^providerOptions.thinkfold.maxTotalTokens must be/);
});

test("under any cap the bill is the provider's own, and within the cap", async () => {
  const settings = fc.record({
    lengths: fc.array(fc.integer({ min: 5, max: 40 }), { minLength: 1, maxLength: 6 }),
    strategy: fc.constantFrom("cons@5", "adaptive@8", "long@3", "direct"),
    maxTotalTokens: fc.integer({ min: 1, max: 200 }),
    streamSamples: fc.boolean(),
  });
  const property = fc.asyncProperty(settings, async ({ lengths, ...options }) => {
    let generated = 0;
    const { model, calls } = wrap(({ maxOutputTokens }, index) => {
      const wanted = lengths[index % lengths.length];
      const tokens = Math.min(wanted, maxOutputTokens);
      generated += tokens;
      return tokens < wanted ? { text: "So", tokens, finish: "length" } : { text: says(42), tokens };
    }, options);
    const { usage } = await generateText({ model, prompt });
    expect(usage).toMatchObject({ outputTokens: generated, inputTokens: calls.length * PROMPT_TOKENS });
    expect(generated).toBeLessThanOrEqual(options.maxTotalTokens);
  });
  await holds(property, 40);
});
