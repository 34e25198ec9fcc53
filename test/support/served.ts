/** A server in the test's own process, and a plain client for it. */
import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer, text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { type Script, ScriptedModel, type ScriptedOptions } from "../../src/models/scripted.js";
import type { Model } from "../../src/runtime/model.js";
import { SERVE_DEFAULTS } from "../../src/server/defaults.js";
import { RunningServer } from "../../src/server/server.js";
import type { ServeSettings } from "../../src/server/settings.js";
import type { LogEntry } from "../../src/server/telemetry/request-log.js";
import { handleFor } from "../../src/session/handles.js";

export const CHAT = "/v1/chat/completions";
export const RESPONSES = "/v1/responses";
export const MESSAGES = "/v1/messages";
export const SUM = [{ role: "user", content: "What is 6 times 7?" }];
export const VOTES = ["So: The answer is: 42", "The answer is: 41", "The answer is: 42"];

/** A scripted model that a test can stop between tokens, or break. */
export function steerable(script: Script = VOTES, options?: ScriptedOptions) {
  const scripted = new ScriptedModel(script, options);
  let limit = Number.POSITIVE_INFINITY;
  let failure: unknown;
  const waiting: (() => void)[] = [];
  const model: Model = {
    async connect() {
      const connection = await scripted.connect();
      let ticks = 0;
      const advance = async () => {
        while (ticks >= limit) await new Promise<void>((resolve) => waiting.push(resolve));
        if (failure) throw failure;
        ticks++;
        return connection.advance();
      };
      return { ...connection, advance };
    },
  };
  return {
    scripted,
    named: { name: "toy", model: handleFor(model, { name: "toy" }) },
    /** Each question may take this many ticks. */
    allow(ticks: number, thenFail?: unknown) {
      [limit, failure] = [ticks, thenFail];
      for (const wake of waiting.splice(0)) wake();
    },
  };
}

export async function startServing(settings: Partial<ServeSettings> = {}) {
  const logged: string[] = [];
  const models = settings.upstream ? [] : [steerable().named];
  const log = (line: string) => void logged.push(line);
  const entries: LogEntry[] = [];
  const logRequest = (entry: LogEntry) => void entries.push(JSON.parse(JSON.stringify(entry)));
  const usual = { ...SERVE_DEFAULTS, port: 0, models, options: {}, log, logRequest };
  const server = await RunningServer.start({ ...usual, ...settings });
  const { url } = server;
  onTestFinished(() => {
    server.cut();
    return server.drain();
  });

  /** Unlike fetch, it sends any header as given. */
  async function open(path: string, body?: unknown, headers = {}, method = body === undefined ? "GET" : "POST") {
    const sent = request(url + path, { method, headers, agent: false });
    sent.end(typeof body === "string" || body instanceof Buffer ? body : JSON.stringify(body));
    const [response] = await once(sent, "response");
    return response as IncomingMessage;
  }
  async function send(...call: Parameters<typeof open>) {
    const response = await open(...call);
    const body = await text(response);
    const isJson = response.headers["content-type"] === "application/json";
    return {
      status: response.statusCode,
      headers: response.headers,
      body,
      json: isJson ? JSON.parse(body) : undefined,
    };
  }
  return {
    server,
    url,
    logged,
    entries,
    open,
    send,
    chat: (fields: object = {}, headers = {}) => send(CHAT, { messages: SUM, ...fields }, headers),
    metrics: async () => (await send("/metrics")).body,
  };
}

/** Checks the framing of a stream, and gives its chunks. */
export function chunksOf(stream: string) {
  const events = stream.split("\n\n");
  expect(events.splice(-2)).toEqual(["data: [DONE]", ""]);
  return events.filter((event) => !event.startsWith(":")).map((event) => JSON.parse(event.replace(/^data: /, "")));
}

/** Checks the framing of a stream whose events are named, and gives their data. */
export function eventsOf(stream: string) {
  const events = stream.split("\n\n");
  expect(events.pop()).toBe("");
  return events
    .filter((event) => !event.startsWith(":"))
    .map((event) => {
      const [, name, data = ""] = /^event: (.*)\ndata: (.*)$/.exec(event) ?? [];
      expect(JSON.parse(data).type).toBe(name);
      return JSON.parse(data);
    });
}

/** For `startUpstream`: it streams one chat completion, of these deltas. */
export function streaming(deltas: object[], usage: object = { prompt_tokens: 5, completion_tokens: 7 }, headers = {}) {
  const finish_reason = deltas.some((delta) => "tool_calls" in delta) ? "tool_calls" : "stop";
  const choices = [...deltas.map((delta) => ({ delta })), { delta: {}, finish_reason }];
  const chunks = [...choices.map((choice) => ({ choices: [{ index: 0, ...choice }] })), { choices: [], usage }];
  const stream = `${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join("")}data: [DONE]\n\n`;
  return (_: unknown, response: ServerResponse) =>
    response.writeHead(200, { "content-type": "text/event-stream", ...headers }).end(stream);
}

export const joined = (chunks, field = "content"): string =>
  chunks.map((chunk) => chunk.choices?.[0]?.delta[field] ?? "").join("");

type Answer = (body, response: ServerResponse) => unknown;

type Received = { method?: string; url?: string; headers: IncomingMessage["headers"]; bytes: Buffer };
const notFound = (_: Received, response: ServerResponse): unknown => response.writeHead(404).end();

/** An upstream whose replies the test writes: `answer` those of the chat route, and `answerOther` the rest. */
export async function startUpstream(answer: Answer, models = ["up"], answerOther = notFound) {
  const others: Received[] = [];
  const seen: { body; headers: IncomingMessage["headers"] }[] = [];
  const calls = new Set<ServerResponse>();
  const http = createServer(async (incoming, response) => {
    if (incoming.url === "/v1/models") return void response.end(JSON.stringify({ data: models.map((id) => ({ id })) }));
    if (incoming.url !== CHAT) {
      const { method, url, headers } = incoming;
      const received = { method, url, headers, bytes: await buffer(incoming) };
      others.push(received);
      return void (await answerOther(received, response));
    }
    calls.add(response.on("close", () => calls.delete(response)));
    const body = JSON.parse(await text(incoming));
    seen.push({ body, headers: incoming.headers });
    await answer(body, response);
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => http.close().closeAllConnections());
  const baseUrl = `http://127.0.0.1:${(http.address() as AddressInfo).port}/v1`;
  const named = { name: "upstream", model: "", baseUrl, dialect: "generic" as const, apiKey: "", retries: 0 };
  return { named, seen, others, calls };
}
