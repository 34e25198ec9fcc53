/** A request with no strategy goes to the upstream, and its reply comes back byte for byte. */

import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import { fieldsOf } from "../../models/remote/fields.js";
import type { Forwarded, RemoteModel } from "../../models/remote/remote-model.js";
import { costOf, type TokenUsage } from "../../runtime/usage.js";
import { UpstreamError } from "../../support/errors.js";
import { isObject, parseJson } from "../../support/json-value.js";
import { quote } from "../../support/suggest.js";
import { ApiError } from "../api-error.js";
import type { ChatCall } from "./call.js";
import { forwardedBody, withLength } from "./forwarded-body.js";
import { refuseIfCut } from "./uncut-prompt.js";
import { WholeEvents } from "./whole-events.js";

type Counts = Partial<TokenUsage>;

/** The others describe the upstream's own connection, or the operator's account. */
const PASSED = /^(retry-after(-ms)?|x-should-retry|x-request-id|x-ratelimit-.*)$/;
/** Inside a reply's text the quotes would be escaped, so these match only the reply's own fields. */
const IS_ENDED = /^data: ?\[DONE\]|"finish_reason": ?"/m;
const HAS_ERROR = /"error": ?[{"]|"object": ?"error"/;
const COUNTS = { promptTokens: /"prompt_tokens": ?(\d+)/g, generatedTokens: /"completion_tokens": ?(\d+)/g };

function readCounts(text: string, counts: Counts): void {
  for (const name of ["promptTokens", "generatedTokens"] as const) {
    for (const [, count] of text.matchAll(COUNTS[name])) counts[name] = Number(count);
  }
}

function passedHeaders({ headers }: Forwarded): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => PASSED.test(name)));
}

/** A refusal comes without the key. An error inside a reply that began well does not. */
async function withoutKey({ target, exchange }: ChatCall, bytes: Buffer): Promise<string> {
  const profile = await target.served.remote?.upstream.profile.get(exchange.signal).catch(() => undefined);
  if (profile) return profile.server.upstream.scrub(bytes.toString());
  throw new UpstreamError(502, "The upstream reported an error inside its reply. Check its log.");
}

/** An error in OpenAI's shape is passed on, and any other is given that shape. */
async function relayError({ exchange }: ChatCall, reply: Forwarded): Promise<void> {
  const text = (await buffer(reply.body)).toString();
  const { error, message } = fieldsOf(parseJson(text));
  const status = reply.status >= 400 ? reply.status : 502;
  const headers = passedHeaders(reply);
  if (isObject(error) && typeof error.message === "string" && !exchange.streaming) {
    return exchange.send(status, text, { ...headers, "content-type": "application/json" });
  }
  const said = [isObject(error) ? error.message : error, message].find((each) => typeof each === "string");
  const words = said ?? `The upstream answered ${reply.status}: ${quote(text.trim())}`;
  throw new ApiError(status, "upstream_failed", words, null, headers);
}

async function relayStream(call: ChatCall, reply: Forwarded, counts: Counts): Promise<void> {
  const { exchange } = call;
  const { response, signal } = exchange;
  const headers = passedHeaders(reply);
  const events = new WholeEvents();
  let isEnded = false;
  for await (const chunk of reply.body) {
    const whole = events.push(chunk);
    if (whole.length === 0) continue;
    const text = whole.toString("latin1");
    const hasError = HAS_ERROR.test(text);
    if (hasError) exchange.outcome = 502;
    isEnded ||= hasError || IS_ENDED.test(text);
    readCounts(text, counts);
    if (!exchange.write(hasError ? await withoutKey(call, whole) : whole, headers))
      await once(response, "drain", { signal });
  }
  const endsBare = /^data: ?\[DONE\]\s*$/.test(events.rest.toString());
  // A client would take a reply that merely stops for a whole one.
  if (!isEnded && !endsBare)
    throw new UpstreamError(502, "The upstream's stream ended before its reply did. Try again.");
  exchange.write(endsBare ? events.rest : "", headers);
  response.end();
}

async function relay(call: ChatCall, reply: Forwarded, counts: Counts): Promise<void> {
  const { exchange } = call;
  if (reply.status >= 300) return relayError(call, reply);
  const type = String(reply.headers["content-type"] ?? "");
  if (type.startsWith("text/event-stream")) return relayStream(call, reply, counts);
  const bytes = await buffer(reply.body);
  const text = bytes.toString("latin1");
  const body = HAS_ERROR.test(text) ? await withoutKey(call, bytes) : bytes;
  readCounts(text, counts);
  if (exchange.streaming) throw new UpstreamError(502, "The upstream did not stream its reply. Send stream: false.");
  // Whatever the upstream calls it, no browser may take it for a page of ours.
  exchange.send(reply.status, body, { ...passedHeaders(reply), "content-type": "application/json" });
}

export async function passThrough(
  call: ChatCall,
  given: Record<string, unknown>,
  upstream: RemoteModel,
): Promise<void> {
  const { exchange, request, settings, metrics, queue, target } = call;
  const { maxSeconds, prices = target.served.prices } = settings.session;
  const { body, length } = forwardedBody(call, given);
  if (request.stream) exchange.keepAlive(settings.keepAlive, () => exchange.write(": keep-alive\n\n"));
  await queue.run(async () => {
    const counts: Counts = {};
    const tooLong = (): void =>
      exchange.fail(new ApiError(504, "time_limit", `The reply took over --max-seconds, ${maxSeconds}. Ask for less.`));
    const timer = maxSeconds === undefined ? undefined : setTimeout(tooLong, Math.min(maxSeconds * 1000, 2 ** 31 - 1));
    try {
      await refuseIfCut(call, upstream);
      const capped = length === undefined ? body : await withLength(body, length, upstream, exchange.signal);
      await relay(call, await upstream.forward(capped, exchange.signal), counts);
    } finally {
      clearTimeout(timer);
      const cost = prices && costOf(prices, counts);
      metrics.spent(exchange.labels, { ...counts, cost });
    }
  }, exchange.signal);
}
