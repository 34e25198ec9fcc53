import type { ServerResponse } from "node:http";
import { describe, expect, test } from "vitest";
import { loopback } from "./support/loopback.js";
import { PATIENTLY } from "./support/processes.js";
import { CHAT, chunksOf, SUM, startServing, startUpstream } from "./support/served.js";

const KEY = "upstream-secret-1234";
const EVENTS = { "content-type": "text/event-stream" };
const USAGE = { prompt_tokens: 5, completion_tokens: 7 };
const event = (value: object): string => `data: ${JSON.stringify(value)}\n\n`;
const piece = (content: string, finish_reason: string | null = null): string =>
  event({ choices: [{ index: 0, delta: { content }, finish_reason }] });
const WHOLE = `${piece("The answer is: 42")}${piece("", "stop")}${event({ choices: [], usage: USAGE })}data: [DONE]\n\n`;
const answering = (_: unknown, response: ServerResponse) => response.writeHead(200, EVENTS).end(WHOLE);
const image = (url: string) => [{ role: "user", content: [{ type: "image_url", image_url: { url } }] }];

async function startProxy(answer: Parameters<typeof startUpstream>[0], settings = {}, models?: string[]) {
  const upstream = await startUpstream(answer, models);
  return { ...upstream, ...(await startServing({ upstream: { ...upstream.named, apiKey: KEY }, ...settings })) };
}

describe("a request with no strategy", () => {
  test("goes up and comes back unchanged, with the upstream's key and not the client's", async () => {
    const reply = `{ "odd":  true, "usage": ${JSON.stringify(USAGE)} }`;
    const headers = { "content-type": "application/json", "x-request-id": "r1", "set-cookie": "a=b" };
    const { send, seen } = await startProxy((_, response) => response.writeHead(200, headers).end(reply), {
      apiKey: "clients",
      options: { temperature: 0.1, system: "Ours." },
    });
    const body = { model: "owner/name", messages: image("data:image/png;base64,AA=="), n: 2, stop: null, mirostat: 2 };
    const authorization = "Bearer clients";
    const answered = await send(CHAT, body, { authorization });
    expect([answered.body, answered.headers["x-request-id"], answered.headers["set-cookie"]]).toEqual([
      reply,
      "r1",
      undefined,
    ]);
    expect(seen).toEqual([{ body, headers: expect.objectContaining({ authorization: `Bearer ${KEY}` }) }]);
    expect((await send("/metrics", undefined, { authorization })).body).toContain(
      '{model="upstream",strategy="none",kind="generated"} 7',
    );
  });

  test("is streamed byte for byte, with keep-alives only between events", async () => {
    let finish = () => {};
    const cut = WHOLE.indexOf("stop");
    const { open } = await startProxy(
      (_, response) => {
        response.writeHead(200, EVENTS).write(WHOLE.slice(0, cut));
        finish = () => response.writableEnded || response.end(WHOLE.slice(cut));
      },
      { keepAlive: 0.01 },
    );
    let body = "";
    for await (const chunk of await open(CHAT, { model: "up", messages: SUM, stream: true })) {
      body += chunk;
      if (/42.*keep-alive/s.test(body)) finish();
    }
    expect(body.replaceAll(/(?<=^|\n\n): keep-alive\n\n/g, "")).toBe(WHOLE);
  });

  test.each(["end", "destroy"] as const)("gets an error event when its stream stops short (%s)", async (how) => {
    const { chat } = await startProxy((_, response) =>
      response.writeHead(200, EVENTS).write(`${piece("The")}data: {"cho`, () => response[how]()),
    );
    const { status, body, json } = await chat({ model: "up", stream: true });
    expect(status === 200 ? chunksOf(body).at(-1) : json).toMatchObject({ error: { code: "upstream_failed" } });
  });

  test("is held to the caps", async () => {
    const { chat, seen } = await startProxy(answering, { maxN: 4, options: { maxTokens: 50, maxTotalTokens: 120 } });
    for (const fields of [{}, { n: 4 }, { max_completion_tokens: 9 }, { max_tokens: -1 }])
      await chat({ model: "up", ...fields });
    expect(seen.map(({ body }) => body.max_tokens)).toEqual([50, 30, 9, 50]);
    const over = [{ n: 5 }, { best_of: 5 }, { max_tokens: 51 }, { n_predict: 51 }, { N: 5 }];
    for (const fields of over) expect((await chat(fields)).json.error.param).toBe(Object.keys(fields)[0]);
    expect(seen.length).toBe(4);
  });

  test.each([
    ["a short prompt goes straight on", "word ".repeat(120), [CHAT], 200],
    ["one that may be too long is tried first", "word ".repeat(500), ["/api/chat", CHAT], 200],
    ["one that is too long is refused", "word ".repeat(2100), ["/api/chat"], 400],
  ])("is never cut by Ollama: %s", async (_, content, paths, status) => {
    const { options, asked } = await loopback({ dialect: "ollama", contextTokens: 2048 });
    const { send } = await startServing({ upstream: { name: "upstream", model: "", ...options } });
    const body = { model: "small", messages: [{ role: "user", content }], max_tokens: 9 };
    const reply = await send(CHAT, body);
    expect([reply.status, asked.map(({ path }) => path)]).toEqual([status, paths]);
    if (status === 200) expect(asked.at(-1)?.body).toEqual(body);
    else expect(reply.json.error).toMatchObject({ param: "messages", code: "context_length_exceeded" });
    expect(reply.body).not.toContain("OLLAMA_CONTEXT_LENGTH");
  });

  test("is refused where an Ollama is too old to guard its prompt", async () => {
    const { options, asked } = await loopback({ dialect: "ollama", ollamaVersion: "0.12.0" });
    const { send, entries } = await startServing({ upstream: { name: "upstream", model: "", ...options } });
    const reply = await send(CHAT, { model: "small", messages: [{ role: "user", content: "word ".repeat(500) }] });
    expect([reply.status, asked]).toEqual([400, []]);
    expect(reply.json.error).toMatchObject({ code: "unsupported", message: expect.not.stringContaining("http") });
    await expect.poll(() => entries[0]?.cause).toContain("0.13 or later");
  });

  test("is cut at the time limit", async () => {
    const { chat, calls } = await startProxy(() => {}, { options: { maxSeconds: 0.05 } });
    expect((await chat({ model: "up" })).status).toBe(504);
    await expect.poll(() => calls.size, PATIENTLY).toBe(0);
  });
});

test("a strategy sends the upstream its own fields and none of ours, and adds up the bills", async () => {
  const { chat, seen } = await startProxy(answering);
  const { json } = await chat({
    model: "cons@3/owner/name",
    seed: 1,
    presence_penalty: 1,
    frequency_penalty: 0,
    thinkfold: { candidates: true },
  });
  expect(json).toMatchObject({ usage: { prompt_tokens: 15, completion_tokens: 21 }, thinkfold: { answer: "42" } });
  expect(seen.map(({ body }) => [body.model, body.presence_penalty, body.frequency_penalty, body.thinkfold])).toEqual(
    Array(3).fill(["owner/name", 1, undefined, undefined]),
  );
  expect(new Set(seen.map(({ body }) => body.seed)).size).toBe(3);
});

test("a request that names no model gets the upstream's only one", async () => {
  const { chat, send } = await startProxy(answering);
  await send("/v1/models");
  expect((await chat({ strategy: "single" })).json.model).toBe("up");
});

describe.each(["none", "cons@3"])("with the strategy %s", (strategy) => {
  test.each([
    [401, JSON.stringify({ error: { message: `Bad key ${KEY}` } })],
    [429, JSON.stringify({ object: "error", message: `Slow down, ${KEY}` })],
    [503, `<html>${KEY}</html>`],
    [500, ""],
  ])("an upstream's %i keeps its status and holds no key", async (status, text) => {
    const { chat, logged, entries } = await startProxy((_, response) =>
      response.writeHead(status, { "retry-after": "1" }).end(text),
    );
    const reply = await chat({ model: "up", strategy });
    expect(reply).toMatchObject({ status, json: { error: { message: expect.any(String) } } });
    if (status === 429) expect(reply.headers["retry-after"]).toBe("1");
    await expect.poll(() => entries.length).toBe(1);
    expect(reply.body + logged + JSON.stringify(entries)).not.toContain(KEY);
  });

  test("an error inside the upstream's stream holds no key", async () => {
    const { chat } = await startProxy((_, response) =>
      response.writeHead(200, EVENTS).end(event({ error: { message: `No credit on ${KEY}` } })),
    );
    const { body } = await chat({ model: "up", strategy, stream: true });
    expect([body.includes('"error"'), body.includes(KEY)]).toEqual([true, false]);
  });

  test("a client that leaves closes every upstream call", async () => {
    const { open, calls } = await startProxy((_, response) => response.writeHead(200, EVENTS).write(piece("Well")), {
      keepAlive: 0.01,
    });
    const response = await open(CHAT, { model: "up", messages: SUM, strategy, stream: true });
    await expect.poll(() => calls.size, PATIENTLY).toBe(strategy === "none" ? 1 : 3);
    response.destroy();
    await expect.poll(() => calls.size, PATIENTLY).toBe(0);
  });

  test.each([
    ["model", { model: "../weights" }],
    ["model", { model: "/models/other.gguf" }],
    ["api_base", { api_base: "elsewhere" }],
    ["lora_path", { lora_path: "adapter" }],
    ["messages[0].content", { messages: image("https://images.example/cat.png") }],
    ["messages[0].content", { messages: image("cat.png") }],
  ])("%s cannot choose a URL or a file", async (param, fields) => {
    const { chat, seen } = await startProxy(answering);
    expect([(await chat({ strategy, ...fields })).json.error.param, seen]).toEqual([param, []]);
  });
});

test("the upstream's own ids are listed, and come before any reading of them", async () => {
  const ids = ["/models/own.gguf", "short/story", "old@001"];
  const { send, chat, seen } = await startProxy(answering, {}, ids);
  const listed = (await send("/v1/models")).json.data.map(({ id }) => id);
  expect(listed).toEqual(expect.arrayContaining([...ids, "cons@8//models/own.gguf"]));
  expect(listed).not.toContain("think@16/short/story");
  for (const model of [...ids, "single//models/own.gguf"]) await chat({ model });
  expect(seen.map(({ body }) => body.model)).toEqual([...ids, ids[0]]);
  expect((await chat({ model: "think@4/short/story" })).json.error).toMatchObject({
    param: "model",
    code: "unsupported",
  });
});
