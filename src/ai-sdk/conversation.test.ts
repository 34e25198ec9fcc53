import { generateText, jsonSchema, streamText, tool, wrapLanguageModel } from "ai";
import { describe, expect, test } from "vitest";
import { BOTH_WAYS, streamed } from "../../test/support/ai-sdk.js";
import { sdkModel } from "../../test/support/sdk-model.js";
import { startUpstream } from "../../test/support/served.js";
import { scriptedModel } from "../testing.js";
import { thinkfold, thinkfoldMiddleware } from "./index.js";

const prompt = "My order 4417 cost $59 and is 3 days late. What can I do?";
const PROSE = "    Please write to the shop, and ask them for a new date or a refund.\n";

function wrapped(script, options = {}) {
  const inner = sdkModel(script);
  return { calls: inner.calls, model: wrapLanguageModel({ model: inner, middleware: thinkfoldMiddleware(options) }) };
}

async function onServer(deltas, finish_reason = "stop") {
  const event = (choice) => `data: ${JSON.stringify({ choices: [choice] })}\n\n`;
  const { named } = await startUpstream((_, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`${deltas.map((delta) => event({ delta })).join("")}${event({ finish_reason })}data: [DONE]\n\n`);
  });
  return thinkfold("up", { baseUrl: named.baseUrl, dialect: "generic", apiKey: "" });
}

describe.each(BOTH_WAYS)("%s", (_, ask) => {
  test("the provider sends a conversation as it is, once, and gives its prose as written", async () => {
    const prompts = [];
    const model = thinkfold(scriptedModel((context) => prompts.push(context.prompt.messages) && PROSE));
    const { text, providerMetadata } = await ask({ model, prompt });
    expect([text, providerMetadata.thinkfold.confidence]).toEqual([PROSE, null]);
    expect(prompts).toMatchObject([[{ role: "user", content: prompt }]]);
  });

  test("so does the middleware, with no length of its own", async () => {
    const { model, calls } = wrapped([PROSE]);
    expect((await ask({ model, prompt })).text).toBe(PROSE);
    expect(calls).toMatchObject([{ prompt: [{ content: [{ text: prompt }] }], maxOutputTokens: undefined }]);
  });

  test("a refusal's words, a citation and a filter reach the caller", async () => {
    const refusing = await onServer([{ refusal: "I can't help with that." }]);
    expect((await ask({ model: refusing, prompt })).text).toBe("I can't help with that.");
    const annotations = [{ type: "url_citation", url_citation: { url: "https://example.com", title: "Shop" } }];
    const citing = await onServer([{ content: PROSE }, { annotations }]);
    expect((await ask({ model: citing, prompt })).sources).toMatchObject([{ url: "https://example.com" }]);
    const filtering = await onServer([{ content: "It began" }], "content_filter");
    expect(await ask({ model: filtering, prompt })).toMatchObject({ text: "It began", finishReason: "content-filter" });
  });
});

test("under auto, an untyped stream comes as it is written", async () => {
  for (const model of [thinkfold(scriptedModel([PROSE])), wrapped([PROSE]).model]) {
    expect((await streamed({ model, prompt })).pieces.length).toBeGreaterThan(3);
  }
});

test("a call may lower the model's caps, and not raise them", async () => {
  const scripted = scriptedModel(["and so ".repeat(200)]);
  const options = { strategy: "cons@8", maxTotalTokens: 40, maxSeconds: 60 };
  const asking = (model, caps) => generateText({ model, prompt, providerOptions: { thinkfold: caps } });
  for (const model of [thinkfold(scripted, options), wrapped([PROSE], options).model]) {
    await expect(asking(model, { maxTotalTokens: 2500 })).rejects.toThrow(/maxTotalTokens is 2500.*own is 40/);
    await expect(asking(model, { maxSeconds: 61 })).rejects.toThrow("maxSeconds");
  }
  expect(scripted.generatedTokens).toBe(0);
  const { usage } = await asking(thinkfold(scripted, options), { maxTotalTokens: 20 });
  expect(usage.outputTokens).toBeLessThanOrEqual(20);
});

test("a lone sample that has been streamed is not repaired, which would run its good call twice", async () => {
  const call = (id) => ({
    type: "tool-call",
    toolCallId: `call-${id}`,
    toolName: "pay",
    input: JSON.stringify({ id }),
  });
  const { model, calls } = wrapped([{ content: [call("a"), call(2)], finish: "tool-calls" }], { strategy: "single" });
  const paid = [];
  const inputSchema = jsonSchema({ type: "object", properties: { id: { type: "string" } } });
  const pay = tool({ inputSchema, execute: ({ id }) => paid.push(id) });
  await streamText({ model, prompt, tools: { pay } }).consumeStream();
  expect([calls.length, paid]).toEqual([1, ["a", 2]]);
});

test("a sample with no limit of its own blames only the cap that cut it", async () => {
  const model = thinkfold(scriptedModel(["and so ".repeat(200)]), { maxTotalTokens: 40 });
  const { providerMetadata } = await generateText({ model, prompt });
  expect(providerMetadata.thinkfold.warnings).toContain("The sample ran into a limit (40 tokens in all).");
});
