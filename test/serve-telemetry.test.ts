/** What an operator sees of a request, and what a client does not. */
import { context, propagation, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import { describe, expect, onTestFinished, test } from "vitest";
import { startServing, startUpstream, steerable, streaming } from "./support/served.js";

const TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4736";
const PARENT_ID = "00f067aa0ba902b7";
const TRACED = { traceparent: `00-${TRACE_ID}-${PARENT_ID}-01`, tracestate: "a=b", baggage: "user=ann" };
const answering = streaming([{ content: "The answer is: 42" }], undefined, { "x-request-id": "up_1" });
const failing = (status, error) => (_, response) =>
  response.writeHead(status, { "x-request-id": "up_2" }).end(JSON.stringify({ error }));

async function startProxy(answer = answering, settings = {}) {
  const upstream = await startUpstream(answer);
  return { ...upstream, ...(await startServing({ upstream: upstream.named, ...settings })) };
}

describe("the log", () => {
  test("has one entry for a request, with its bill and no prompt, reply or key", async () => {
    const { chat, send, entries } = await startProxy(answering, { apiKey: "clients-key" });
    await send("/health");
    const { headers, json } = await chat({ model: "cons@2/up" }, { authorization: "Bearer clients-key", ...TRACED });
    expect(json.thinkfold.requestIds).toEqual(["up_1"]);
    await expect
      .poll(() => entries)
      .toEqual([
        {
          time: expect.stringMatching(/Z$/),
          id: headers["x-request-id"],
          method: "POST",
          path: "/v1/chat/completions",
          route: "chat",
          status: 200,
          seconds: expect.any(Number),
          model: "up",
          strategy: "cons@2",
          promptTokens: 10,
          cachedTokens: 0,
          generatedTokens: 14,
          confidence: 1,
          stopReason: "done",
          traceId: TRACE_ID,
          upstreamRequestIds: ["up_1"],
        },
      ]);
  });

  test.each(["none", "cons@2"])("has no error's words that may quote the prompt, under %s", async (strategy) => {
    const { chat, send, entries } = await startProxy(
      failing(400, { message: "Bad: private words", code: "bad_words" }),
    );
    expect((await chat({ model: "up", strategy })).body).toContain("private words");
    await send("/v1/chat/completions?key=private", "private words");
    await expect.poll(() => entries.map(({ error }) => error)).toEqual(["bad_words", "invalid_json"]);
    expect(JSON.stringify(entries)).not.toContain("private");
  });

  test("has what a client that left had spent", async () => {
    const toy = steerable();
    toy.allow(2);
    const { open, entries } = await startServing({ models: [toy.named] });
    (await open("/v1/responses", { input: "Well?", stream: true })).destroy();
    await expect.poll(() => entries).toMatchObject([{ route: "responses", status: 499, generatedTokens: 2 }]);
  });

  test.each([
    ["--allow-code", { strategy: "critic:tool=python" }, {}],
    ["--verifier", { strategy: "best-of@2" }, {}],
    ["--corpus", { strategy: "rarr" }, {}],
    ["--max-n", { strategy: "cons@65" }, {}],
    ["--max-n", { n: 65 }, {}],
    ["--max-tokens", { max_tokens: 100 }, {}],
    ["--max-tokens", { strategy: "budget@100" }, {}],
    ["--max-body", { user: "x".repeat(2000) }, {}],
    ["--allow-host", {}, { host: "other.example" }],
    ["--allow-origin", {}, { origin: "https://other.example" }],
  ])("has the advice to use %s, and the client's error does not", async (flag, fields, headers) => {
    const { chat, entries } = await startServing({ maxBody: 0.001, options: { maxTokens: 99 } });
    expect((await chat(fields, headers)).json.error.message).not.toContain("--");
    await expect.poll(() => entries[0]?.cause).toContain(flag);
  });

  test.each([
    ["--lens-model", { strategy: "think@2" }, {}],
    ["--max-seconds", {}, { maxSeconds: 0.01 }],
    ["--max-cost", {}, { maxCost: 1e-9, prices: { prompt: 1, generated: 1 } }],
  ])("has the advice to use %s over an upstream too", async (flag, fields, options) => {
    const { chat, entries } = await startProxy(() => {}, { options });
    expect((await chat({ model: "up", ...fields })).json.error.message).not.toContain("--");
    await expect.poll(() => entries[0]?.cause).toContain(flag);
  });

  test("has no reply that a warning quotes, and the client has all of the warning", async () => {
    const { chat, entries } = await startProxy(streaming([{ refusal: "No: see https://private.example" }]));
    const { warnings } = (await chat({ model: "cons@2/up" })).json.thinkfold;
    expect(warnings[0]).toContain("https://private.example");
    await expect.poll(() => entries.length).toBe(1);
    expect(entries[0].cause).toBeUndefined();
  });

  test("can be kept to the failures", async () => {
    const { chat, entries } = await startServing({ requestLog: "failed" });
    await chat();
    await chat({ n: 0 });
    await expect.poll(() => entries).toMatchObject([{ status: 400, param: "n" }]);
  });
});

describe("an upstream's failure", () => {
  test("keeps its code and id for the client, and its address and the advice for the log", async () => {
    const { chat, entries } = await startProxy(failing(429, { message: "No credit.", code: "insufficient_quota" }));
    const { status, json, headers } = await chat({ model: "cons@2/up" });
    expect([status, json.error.code, headers["x-upstream-request-id"]]).toEqual([429, "insufficient_quota", "up_2"]);
    expect(json.error.message).not.toMatch(/127\.0|--/);
    const cause = expect.stringMatching(/127\.0\.0\.1.*No credit.*--max-requests/);
    await expect
      .poll(() => entries)
      .toMatchObject([{ error: "insufficient_quota", upstreamRequestIds: ["up_2"], cause }]);
  });

  test.each(["none", "cons@2"])("to answer at all names no address, under %s", async (strategy) => {
    const { chat, entries } = await startProxy((_, response) => response.destroy());
    const { status, body } = await chat({ model: "up", strategy });
    expect([status, body]).toEqual([502, expect.not.stringMatching(/127\.0|--/)]);
    await expect.poll(() => entries[0]?.cause).toContain("127.0.0.1");
  });

  test("in another shape than the client's keeps its id, with no strategy", async () => {
    const { chat, entries } = await startProxy(failing(503, "Busy."));
    expect((await chat({ model: "up" })).headers["x-upstream-request-id"]).toBe("up_2");
    await expect.poll(() => entries).toMatchObject([{ upstreamRequestIds: ["up_2"] }]);
  });

  test("of one sample is a warning that names no address", async () => {
    let count = 0;
    const { chat, entries } = await startProxy((body, response) =>
      (count++ === 1 ? failing(500, { message: "Oops." }) : answering)(body, response),
    );
    const { warnings } = (await chat({ model: "cons@3/up" })).json.thinkfold;
    expect(warnings).toEqual(["A sample was lost, and charged: The upstream server answered 500."]);
    await expect.poll(() => entries[0]?.cause).toContain("Oops.");
  });
});

test("a warning that a reply was cut off names no flag", async () => {
  const { chat } = await startServing();
  const { warnings } = (await chat({ max_tokens: 2 })).json.thinkfold;
  expect(warnings).toEqual(["The sample ran into a limit (at most 2 tokens a sample)."]);
});

test("the metrics have the confidence of each answer that has one", async () => {
  const { chat, metrics } = await startServing();
  for (const strategy of ["cons@3", "single"]) await chat({ strategy });
  const buckets = (await metrics()).split("\n").filter((line) => /^thinkfold_confidence_bucket{le="0.[67]"/.test(line));
  const labels = 'model="toy",strategy="cons",kind="share"';
  expect(buckets).toEqual([
    `thinkfold_confidence_bucket{le="0.6",${labels}} 0`,
    `thinkfold_confidence_bucket{le="0.7",${labels}} 1`,
  ]);
});

describe("a trace", () => {
  test.each(["none", "cons@2"])("goes on to the upstream without an SDK, under %s", async (strategy) => {
    const { chat, seen } = await startProxy();
    await chat({ model: "up", strategy }, TRACED);
    const sent = seen.splice(0).map(({ headers }) => [headers.traceparent, headers.tracestate, headers.baggage]);
    expect(sent).toEqual(Array(strategy === "none" ? 1 : 2).fill([TRACED.traceparent, "a=b", undefined]));
    await chat({ model: "up", strategy }, { traceparent: "broken" });
    expect(seen[0].headers.traceparent).toBeUndefined();
  });

  test("has a span of ours between the client's and the upstream's, with an SDK", async () => {
    const exporter = new InMemorySpanExporter();
    new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
    onTestFinished(() => {
      for (const api of [trace, context, propagation]) api.disable();
    });
    const { chat, send, seen } = await startProxy((body, response) =>
      (body.model === "up" ? answering : failing(503, { message: "Busy.", code: "busy" }))(body, response),
    );
    await chat({ model: "cons@2/up", temperature: 0.5, max_tokens: 9 }, TRACED);
    await send("/health");
    await chat({ model: "down" });
    await expect.poll(() => exporter.getFinishedSpans().length).toBe(2);
    const [vote, failed] = exporter.getFinishedSpans();
    expect(vote).toMatchObject({ name: "chat up", kind: SpanKind.SERVER, parentSpanContext: { spanId: PARENT_ID } });
    expect(vote.attributes).toMatchObject({
      "gen_ai.operation.name": "chat",
      "gen_ai.request.model": "up",
      "gen_ai.request.temperature": 0.5,
      "gen_ai.request.max_tokens": 9,
      "gen_ai.response.finish_reasons": ["stop"],
      "gen_ai.usage.input_tokens": 10,
      "gen_ai.usage.output_tokens": 14,
      "thinkfold.strategy": "cons@2",
      "thinkfold.confidence": 1,
    });
    expect(JSON.stringify(vote.attributes)).not.toMatch(/times 7|answer is/);
    expect(seen[0].headers.traceparent).toBe(`00-${TRACE_ID}-${vote.spanContext().spanId}-01`);
    expect(failed).toMatchObject({ status: { code: SpanStatusCode.ERROR }, attributes: { "error.type": "busy" } });
  });
});
