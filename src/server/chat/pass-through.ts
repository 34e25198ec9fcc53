/** A request with no strategy goes to the upstream, and its reply comes back byte for byte. */
import { once } from "node:events";
import type { OutgoingHttpHeaders } from "node:http";
import { buffer } from "node:stream/consumers";
import { UpstreamError } from "../../core/errors.js";
import { costOf } from "../../core/purse.js";
import { quote } from "../../core/suggest.js";
import { ApiError } from "../api-error.js";
import type { Upstream } from "../catalogue.js";
import { isRecord } from "../http/body.js";
import type { ChatCall } from "./call.js";
import { forwardedBody } from "./forwarded-body.js";
import { WholeEvents } from "./whole-events.js";

type Reply = Awaited<ReturnType<Upstream["forward"]>>;
type Counts = { promptTokens?: number; generatedTokens?: number };

/** The others describe the upstream's own connection, or the operator's account. */
const PASSED = /^(retry-after(-ms)?|x-should-retry|x-request-id|x-ratelimit-.*)$/;
/** Inside a reply's text the quotes would be escaped, so these match only the reply's own fields. */
const IS_ENDED = /^data: ?\[DONE\]|"finish_reason": ?"|^data: ?\{\s*"error"/m;
const COUNTS = { promptTokens: /"prompt_tokens": ?(\d+)/g, generatedTokens: /"completion_tokens": ?(\d+)/g };

function readCounts(text: string, counts: Counts): void {
  for (const name of ["promptTokens", "generatedTokens"] as const) {
    for (const [, count] of text.matchAll(COUNTS[name])) counts[name] = Number(count);
  }
}

function passedHeaders({ headers }: Reply): OutgoingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => PASSED.test(name)));
}

function parsed(text: string): Record<string, unknown> {
  try {
    const value: unknown = JSON.parse(text);
    return isRecord(value) ? value : {};
  } catch {
    return {};
  }
}

/** An error in OpenAI's shape is passed on, and any other is given that shape. */
async function relayError({ exchange }: ChatCall, reply: Reply): Promise<void> {
  const text = (await buffer(reply.body)).toString();
  const { error, message } = parsed(text);
  const status = reply.status >= 400 ? reply.status : 502;
  const headers = passedHeaders(reply) as Record<string, string>;
  if (isRecord(error) && typeof error.message === "string" && !exchange.streaming) {
    return exchange.send(status, text, { ...headers, "content-type": "application/json" });
  }
  const said = [isRecord(error) ? error.message : error, message].find((each) => typeof each === "string");
  const words = said ?? `The upstream answered ${reply.status}: ${quote(text.trim())}`;
  throw new ApiError(status, "upstream_failed", words, null, headers);
}

async function relayStream({ exchange }: ChatCall, reply: Reply, counts: Counts): Promise<void> {
  const { response, signal } = exchange;
  const headers = passedHeaders(reply);
  const events = new WholeEvents();
  let isEnded = false;
  for await (const chunk of reply.body) {
    const whole = events.push(chunk);
    if (whole.length === 0) continue;
    const text = whole.toString("latin1");
    isEnded ||= IS_ENDED.test(text);
    readCounts(text, counts);
    if (!exchange.write(whole, headers)) await once(response, "drain", { signal });
  }
  // A client would take a reply that merely stops for a whole one.
  if (!isEnded && !/^data: ?\[DONE\]/m.test(events.rest.toString())) {
    throw new UpstreamError(502, "The upstream's stream ended before its reply did. Try again.");
  }
  exchange.write(events.rest, headers);
  response.end();
}

async function relay(call: ChatCall, reply: Reply, counts: Counts): Promise<void> {
  const { exchange } = call;
  if (reply.status >= 300) return relayError(call, reply);
  const type = String(reply.headers["content-type"] ?? "");
  if (type.startsWith("text/event-stream")) return relayStream(call, reply, counts);
  const body = await buffer(reply.body);
  readCounts(body.toString("latin1"), counts);
  if (exchange.streaming) throw new UpstreamError(502, "The upstream did not stream its reply. Send stream: false.");
  // Whatever the upstream calls it, no browser may take it for a page of ours.
  exchange.send(reply.status, body, { ...passedHeaders(reply), "content-type": "application/json" });
}

export async function passThrough(call: ChatCall, given: Record<string, unknown>, upstream: Upstream): Promise<void> {
  const { exchange, request, settings, metrics, gate, target } = call;
  const { maxSeconds, prices = target.served.options.prices } = settings.options;
  const body = forwardedBody(call, given);
  if (request.stream) exchange.keepAlive(settings.keepAlive, () => exchange.write(": keep-alive\n\n"));
  await gate.through(exchange.signal, async () => {
    const counts: Counts = {};
    const tooLong = (): void =>
      exchange.fail(new ApiError(504, "time_limit", `The reply took over --max-seconds, ${maxSeconds}. Ask for less.`));
    const timer = maxSeconds === undefined ? undefined : setTimeout(tooLong, Math.min(maxSeconds * 1000, 2 ** 31 - 1));
    try {
      await relay(call, await upstream.forward(body, exchange.signal), counts);
    } finally {
      clearTimeout(timer);
      const cost = prices && costOf(prices, counts.promptTokens ?? 0, counts.generatedTokens ?? 0);
      metrics.spent(exchange.labels, { ...counts, cost });
    }
  });
}
