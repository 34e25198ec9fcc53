/** Servers on loopback that answer as each dialect's does, with a scripted model behind them. */
import { createServer, type IncomingHttpHeaders, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import type { DialectName } from "../../src/models/remote/options.js";
import { type Body, interleaved, type Made, routesOf, streamOf } from "./loopback-dialects.js";
import { refusalOf } from "./loopback-refusals.js";

export interface Seen {
  path: string;
  headers: IncomingHttpHeaders;
  body: Body;
  at: number;
}

export interface Asked extends Seen {
  /** Counts the replies that were asked for, from 0. */
  index: number;
  seed: number | undefined;
  /** The reply that it is to go on from. */
  written: string;
}

export type Fault =
  | { status: number; headers?: Record<string, string>; body?: string }
  /** After this many events. `end` closes the stream properly, but early. */
  | { after: number; how: "stall" | "reset" | "end" | "garble" | "error" };

export interface Script {
  dialect?: DialectName;
  /** What the model writes next. A thought stands in think tags. */
  reply?: string | ((asked: Asked) => string);
  fault?: (asked: Asked) => Fault | undefined;
  /** Awaited before each event but the first. */
  pace?: (asked: Asked, event: number) => Promise<unknown> | undefined;
  models?: string[];
  /** Its template has think tags. */
  thinks?: boolean;
  /** Its template, where that is not the usual one: what it renders, and its source. */
  template?: (body: Body) => string;
  templateSource?: string;
  /** More fields of each entry in its list of models. */
  listed?: Body;
  hiddenTokens?: number;
  /** OpenAI serves this model only through its Responses API. */
  responsesOnly?: boolean;
  contextTokens?: number;
  ollamaVersion?: string;
  toolCall?: { name: string; arguments: string };
  /** It takes these fields and ignores them. */
  ignores?: ("logprobs" | "usage" | "length" | "stream" | "n")[];
  /** Routes that this version lacks. */
  lacks?: string[];
}

/** A token is a tag, a line's end, or a word with the space before it. */
export const tokensOf = (text: string): string[] => text.match(/<\/?\w+>|\n| *[^\s<]+|[\s<]/g) ?? [];

export function template(messages: Body[], thinking?: boolean): string {
  const turns = messages.map(({ role, content }) => `<${role}>${textIn(content)}\n`).join("");
  return `${turns}<assistant>${thinking === false ? "<think>\n\n</think>\n\n" : ""}`;
}

function textIn(content: unknown): string {
  return Array.isArray(content) ? content.map(({ text = "" }) => text).join("") : String(content ?? "");
}

function promptOf(body: Body): { prompt: string; written: string } {
  const raw = Array.isArray(body.prompt) ? String.fromCodePoint(...body.prompt) : body.prompt;
  if (raw !== undefined) return { prompt: raw, written: raw.split("<assistant>").at(-1) };
  if (body.input) return { prompt: template(body.input), written: "" };
  const last = body.messages.at(-1);
  if (last.role !== "assistant") return { prompt: template(body.messages), written: "" };
  return { prompt: template(body.messages.slice(0, -1)) + textIn(last.content), written: textIn(last.content) };
}

/** Generates as a server does: the end-of-text token and a stop string's tokens are counted and not shown. */
function make(script: Script, asked: Asked, promptTokens: number): Made {
  const { body } = asked;
  const { reply = "The answer is 42.", hiddenTokens: hidden = 0, ignores = [] } = script;
  const asksFor = body.options?.num_predict ?? body.max_output_tokens ?? body.max_completion_tokens ?? body.max_tokens;
  const limit = ignores.includes("length") || asksFor === undefined ? Number.POSITIVE_INFINITY : asksFor - hidden;
  const stops: string[] = body.options?.stop ?? body.stop_sequences ?? body.stop ?? [];
  const tokens = tokensOf(typeof reply === "string" ? reply : reply(asked));
  const made = { promptTokens, hidden, toolCall: body.tools ? script.toolCall : undefined };
  for (let count = 1; count <= Math.min(tokens.length, limit); count++) {
    const text = tokens.slice(0, count).join("");
    const stop = stops.find((candidate) => text.includes(candidate));
    if (stop === undefined) continue;
    return {
      ...made,
      tokens: tokensOf(text.slice(0, text.indexOf(stop))),
      count: count + hidden,
      finish: "stop",
      stop,
    };
  }
  if (tokens.length < limit) return { ...made, tokens, count: tokens.length + 1 + hidden, finish: "end" };
  return { ...made, tokens: tokens.slice(0, Math.max(0, limit)), count: limit + hidden, finish: "length" };
}

const usedPorts = new Set<number>();

/** What is learnt of a server is kept by its URL, so a port that an earlier test had would bring that along. */
async function listenAnew(server: Server): Promise<number> {
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address() as AddressInfo;
  if (!usedPorts.has(port)) return usedPorts.add(port) && port;
  await new Promise((resolve) => server.close(resolve));
  return listenAnew(server);
}

/** It closes when the test ends; a concurrent one gives its own `atEnd`. `billed` counts the requests that it finished. */
export async function loopback(script: Script = {}, atEnd = onTestFinished) {
  const { dialect = "generic" } = script;
  const routes = routesOf(dialect, script);
  const seen: Seen[] = [];
  const asked: Asked[] = [];
  const billed = { promptTokens: 0, generatedTokens: 0 };
  const calls = { open: 0, mostOpen: 0, cancelled: 0, connections: 0 };

  async function generate(request: Seen, response: ServerResponse): Promise<unknown> {
    const { prompt, written } = promptOf(request.body);
    const one = { ...request, index: asked.length, seed: request.body.seed ?? request.body.options?.seed, written };
    asked.push(one);
    const promptTokens = tokensOf(prompt).length;
    const fault = script.fault?.(one) ?? refusalOf(dialect, script, request, promptTokens);
    if (fault && "status" in fault) {
      const body = fault.body ?? JSON.stringify({ error: { message: "The server is unwell" } });
      return response.writeHead(fault.status, { "content-type": "application/json", ...fault.headers }).end(body);
    }
    const count = script.ignores?.includes("n") ? 1 : (request.body.n ?? 1);
    // Each further choice is asked for like a request of its own, with the next seed.
    const choices = Array.from({ length: count }, (_, at) => ({
      ...one,
      index: one.index + at,
      seed: one.seed && one.seed + at,
    }));
    asked.push(...choices.slice(1));
    const made = choices.map((choice) => make(script, choice, promptTokens));
    const streams = made.map((choice) => streamOf(dialect, script, request, choice));
    const { type, error } = streams[0];
    const events =
      count === 1
        ? streams[0].events
        : interleaved(
            dialect,
            streams.map((stream) => stream.events),
          );
    response.writeHead(200, { "content-type": type }).flushHeaders();
    for (const [index, event] of events.entries()) {
      if (index > 0 && script.pace) await script.pace(one, index);
      if (response.destroyed) return undefined;
      if (index === fault?.after) {
        if (fault.how === "reset") return sleep(2).then(() => response.destroy());
        if (fault.how === "stall") return undefined;
        return response.end(
          { end: "", garble: type.includes("stream") ? "data: {oops\n\n" : "{oops\n", error }[fault.how],
        );
      }
      response.write(event);
    }
    billed.promptTokens += promptTokens;
    for (const choice of made) billed.generatedTokens += choice.count;
    return response.end();
  }

  const server = createServer(async (incoming, response) => {
    calls.mostOpen = Math.max(calls.mostOpen, ++calls.open);
    response.on("close", () => {
      calls.open--;
      if (!response.writableEnded) calls.cancelled++;
    });
    const chunks = await incoming.toArray().catch(() => undefined);
    if (!chunks) return;
    const text = Buffer.concat(chunks).toString();
    const path = (incoming.url ?? "").replace(/\?.*/, "");
    const request = { path, headers: incoming.headers, body: text ? JSON.parse(text) : {}, at: performance.now() };
    seen.push(request);
    const route = script.lacks?.includes(path) ? undefined : routes[path];
    const answer = route?.(request.body);
    if (answer === "generate") await generate(request, response);
    else response.writeHead(answer ? 200 : 404).end(JSON.stringify(answer ?? { error: "not found" }));
  });
  server.on("connection", () => calls.connections++);
  const port = await listenAnew(server);
  atEnd(() => {
    server.closeAllConnections();
    server.close();
  });
  const baseUrl = `http://127.0.0.1:${port}/v1`;
  // Hosted APIs are recognised by their host's name.
  const isHosted = ["openai", "azure", "anthropic", "gemini", "groq", "deepseek", "openrouter"].includes(dialect);
  // The key of whoever runs the tests is not for this server.
  const options = { baseUrl, apiKey: "", ...(isHosted && { dialect }) };
  return { baseUrl, options, seen, asked, billed, calls };
}
