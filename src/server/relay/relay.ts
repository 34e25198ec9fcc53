/** Sends a request to the upstream, and gives the client its reply byte for byte. */

import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import { fieldsOf } from "../../models/remote/fields.js";
import { codeIn, publicMessageOf, reasonIn, requestIdIn } from "../../models/remote/http/failure.js";
import { type ForwardedRequest, HAS_ERROR } from "../../models/remote/http/forward.js";
import type { Forwarded, RemoteModel } from "../../models/remote/remote-model.js";
import { costOf } from "../../runtime/usage.js";
import { UpstreamError } from "../../support/errors.js";
import type { HttpHeaders } from "../../support/http.js";
import { parseJson } from "../../support/json-value.js";
import { ApiError, mayQuotePrompt, raiseCap, UPSTREAM_ID_HEADER } from "../api-error.js";
import type { HttpExchange } from "../http/exchange.js";
import type { RoutedCall } from "../run-plans.js";
import { ReportedUsage } from "./reported-usage.js";
import { WholeEvents } from "./whole-events.js";

export interface Relayed {
  upstream: RemoteModel;
  /** Called once the request has its place in the queue. */
  prepare(): Promise<ForwardedRequest> | ForwardedRequest;
  /** Matches the event that ends a whole reply. Absent for a route that we do not know, whose reply may be any file. */
  lastEvent?: RegExp | undefined;
}

/** The client's headers that say what it sends and wants. Its key and its cookies stay here. */
const SENT_ON = ["accept", "anthropic-version", "anthropic-beta", "openai-beta", "idempotency-key"];

/** Whatever the upstream calls a file, no browser may take it for a page of ours. */
const INERT = { "content-security-policy": "sandbox", "x-content-type-options": "nosniff" };

function headersToSend({ request, record }: HttpExchange): HttpHeaders {
  const headers = { ...record.traceHeaders };
  for (const name of SENT_ON) {
    const value = request.headers[name];
    if (typeof value === "string") headers[name] = value;
  }
  return headers;
}

function brokenReply(problem: string): UpstreamError {
  return new UpstreamError(502, problem, undefined, { publicMessage: problem });
}

/** A response repeats its request's schemas, and one of them may have a property named `error`. */
function reportsError(line: string): boolean {
  const { error, type, object, response } = fieldsOf(parseJson(line.slice(line.indexOf(":") + 1)));
  return Boolean(error || fieldsOf(response).error) || type === "error" || object === "error";
}

class ReplyRelay {
  readonly reported = new ReportedUsage();

  constructor(
    private readonly exchange: HttpExchange,
    private readonly relayed: Relayed,
  ) {}

  relay(reply: Forwarded): Promise<void> {
    const { "content-type": type = "", ...headers } = reply.headers;
    const upstreamId = requestIdIn(headers);
    if (reply.status >= 300) return this.error(reply, headers, upstreamId);
    if (upstreamId !== undefined) this.exchange.record.upstreamIds.push(upstreamId);
    if (type.startsWith("text/event-stream")) return this.events(reply, headers);
    if (this.exchange.streaming) throw brokenReply("The upstream did not stream its reply. Send stream: false.");
    return this.relayed.lastEvent ? this.json(reply, headers) : this.file(reply);
  }

  /** An error in the client's shape is passed on, and any other is given that shape. */
  private async error({ status: given, body }: Forwarded, headers: HttpHeaders, id?: string): Promise<void> {
    const { exchange } = this;
    const text = (await buffer(body)).toString();
    const status = given >= 400 ? given : 502;
    const reason = reasonIn(text);
    const withheld = mayQuotePrompt(status) ? undefined : `The upstream answered ${given}: ${reason}`;
    const code = codeIn(text) ?? "upstream_failed";
    const withId = id === undefined ? headers : { ...headers, [UPSTREAM_ID_HEADER]: id };
    const error = new ApiError(status, code, publicMessageOf(given, reason), null, withId, withheld);
    if (exchange.streaming || !exchange.errors.fits(fieldsOf(parseJson(text)))) throw error;
    exchange.record.failed(error);
    exchange.send(status, text, { ...headers, "content-type": "application/json" });
  }

  private async events({ body }: Forwarded, headers: HttpHeaders): Promise<void> {
    const { exchange } = this;
    const { response, signal } = exchange;
    const { lastEvent } = this.relayed;
    const events = new WholeEvents();
    let isEnded = lastEvent === undefined;
    let text = "";
    try {
      for await (const chunk of body) {
        const whole = events.push(chunk);
        if (whole.length === 0) continue;
        text = whole.toString("latin1");
        const hasError = HAS_ERROR.test(text) && text.split(/[\r\n]+/).some(reportsError);
        if (hasError) exchange.outcome = 502;
        isEnded ||= hasError || lastEvent?.test(text) === true;
        this.reported.read(text);
        if (!exchange.write(hasError ? this.withoutKey(whole) : whole, headers))
          await once(response, "drain", { signal });
      }
    } finally {
      // An error of ours goes on with the upstream's numbering.
      exchange.eventCount = Number([...text.matchAll(/"sequence_number": ?(\d+)/g)].at(-1)?.[1] ?? -1) + 1;
    }
    const endsBare = /^data: ?\[DONE\]\s*$/.test(events.rest.toString());
    // A client would take a reply that merely stops for a whole one.
    if (!isEnded && !endsBare) throw brokenReply("The upstream's stream ended before its reply did. Try again.");
    exchange.write(endsBare ? events.rest : "", headers);
    response.end();
  }

  private async json({ status, body }: Forwarded, headers: HttpHeaders): Promise<void> {
    const bytes = await buffer(body);
    const text = bytes.toString("latin1");
    this.reported.read(text);
    if (this.exchange.streaming) throw brokenReply("The upstream did not stream its reply. Send stream: false.");
    const sent = HAS_ERROR.test(text) ? this.withoutKey(bytes) : bytes;
    this.exchange.send(status, sent, { ...headers, "content-type": "application/json" });
  }

  /** It may be large, or be played as it comes, so it is not held. */
  private async file({ status, headers, body }: Forwarded): Promise<void> {
    const { request, response, signal } = this.exchange;
    // To fetch a stored reply is not to pay for it again.
    const isBilled = request.method === "POST" && headers["content-type"]?.includes("json");
    response.writeHead(status, { ...headers, ...INERT });
    for await (const chunk of body) {
      if (isBilled) this.reported.read(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length).toString("latin1"));
      if (!response.write(chunk)) await once(response, "drain", { signal });
    }
    response.end();
  }

  /** A refusal comes without the key. An error inside a reply that began well may have it cut across two chunks. */
  private withoutKey(bytes: Buffer): string {
    return this.relayed.upstream.scrub(bytes.toString());
  }
}

export function relay({ exchange, settings, metrics, queue, target }: RoutedCall, relayed: Relayed): Promise<void> {
  const { maxSeconds, prices = target.served.prices } = settings.session;
  const tooLong = (): void => {
    const message = `The reply took over the ${maxSeconds} seconds that this server allows. Ask for less.`;
    exchange.fail(new ApiError(504, "time_limit", message, null, {}, raiseCap("maxSeconds")));
  };
  return queue.run(async () => {
    const reply = new ReplyRelay(exchange, relayed);
    const timer = maxSeconds === undefined ? undefined : setTimeout(tooLong, Math.min(maxSeconds * 1000, 2 ** 31 - 1));
    try {
      const request = await relayed.prepare();
      const headers = { ...headersToSend(exchange), ...request.headers };
      await reply.relay(await relayed.upstream.forwardTo({ ...request, headers }, exchange.signal));
    } finally {
      clearTimeout(timer);
      const { usage } = reply.reported;
      // The prices are those of the models that reply, and not of one that embeds or listens.
      const isPriced = prices && exchange.record.operation !== undefined && exchange.record.operation !== "embeddings";
      if (usage) metrics.spent(exchange, isPriced ? { ...usage, cost: costOf(prices, usage) } : usage);
    }
  }, exchange.signal);
}
