/** One sample's streamed reply. It is buffered as fast as it comes, so a slow run never keeps its slot in the queue. */

import { isOpenEnded } from "../../runtime/limits/open-ended.js";
import type { GenerateRequest, GenerationEnd } from "../../runtime/model.js";
import { ReplyScanner } from "../../runtime/text/reply-scanner.js";
import { THINK_TAGS } from "../../runtime/text/thinking.js";
import type { HttpHandler, HttpHeaders } from "../../support/http.js";
import type { Composed } from "./compose.js";
import { isSpent } from "./context.js";
import { countOf, fieldsOf, type RequestFields } from "./fields.js";
import type { HttpCall } from "./http/call.js";
import { codeIn, HttpFailure, isTransient, publicMessageOf, reasonIn, requestIdIn, sentence } from "./http/failure.js";
import type { Profile } from "./profile.js";
import { EventReader } from "./wire/event-reader.js";
import { WireReply } from "./wire/reply.js";

/** The request that carries a reply. */
export interface Transport {
  /** Present where it carries other samples too. */
  shared?: { isIgnored: boolean; isOpen: boolean; retryAfter(waitMs: number, retry: () => void): () => void };
  /** A prompt is billed once, however many samples its request is for. */
  paysPrompt: boolean;
  isBillable(): boolean;
  cancel(): void;
}

export const AT_LIMIT = ["length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"];
const GAVE_UP = ["error", "abort", "insufficient_system_resource", "unload", "schema_enforcement_failed"];
const STATUS_OF_TYPE = new Map<unknown, number>([
  ["overloaded_error", 529],
  ["rate_limit_error", 429],
  ["invalid_request_error", 400],
]);
/** Ollama hangs up on a model that has written one token this often in a row. */
const MAX_REPEATS = 30;
const ABORT_MS = 5000;

export class Exchange implements HttpHandler<HttpFailure> {
  readonly reply: WireReply;
  /** How it ended, once it has. */
  outcome: GenerationEnd | HttpFailure | undefined;
  requestId: string | undefined;
  transport: Transport | undefined;
  /** Present where it has a request of its own. */
  private call: HttpCall | undefined;
  private events: EventReader | undefined;

  /** `changed` is called when there is a new piece or an outcome. */
  constructor(
    private readonly profile: Profile,
    readonly composed: Composed,
    private readonly request: GenerateRequest,
    private readonly changed: () => void,
  ) {
    const { watched, inThought } = composed;
    const isWatching = watched.stop.length > 0 || watched.stepEnd !== undefined;
    this.reply = new WireReply({
      format: profile.format ?? THINK_TAGS,
      inThought,
      maxTokens: request.maxTokens,
      topTokens: request.measures?.topTokens,
      alternatives: request.measures?.alternatives,
      scanner: isWatching ? new ReplyScanner({ ...request, ...watched, maxTokens: Infinity }) : undefined,
    });
  }

  /** In a request of its own. */
  sendAlone(send: (handler: HttpHandler<HttpFailure>) => HttpCall): void {
    const call = send(this);
    this.call = call;
    this.transport = { paysPrompt: true, isBillable: () => call.billable, cancel: () => call.cancel() };
  }

  get billable(): boolean {
    return this.transport?.isBillable() === true || this.reply.finish !== undefined;
  }

  /** The server has finished, and has said what it read and wrote. */
  get isExact(): boolean {
    const { finish, isCounted, counts } = this.reply;
    return finish !== undefined && isCounted && counts.prompt !== undefined;
  }

  cancel(): void {
    if (this.outcome) return;
    this.outcome = { finish: "length" };
    this.hangUp();
  }

  head(_status: number, headers: HttpHeaders): void {
    const { reply } = this;
    const { route } = this.composed;
    const read = (event: RequestFields): void => {
      if (!reply.isClosed && !reply.error) route.read(event, reply);
    };
    this.opened(headers, new EventReader(headers, route.framing, read));
  }

  opened(headers: HttpHeaders, events: EventReader): void {
    this.requestId = requestIdIn(headers);
    this.events = events;
  }

  data(chunk: Buffer): boolean {
    const { reply, events, call } = this;
    if (this.outcome || !events) return true;
    const before = reply.pieces.length;
    events.feed(chunk);
    reply.isClosed ||= events.isDone;
    // With the ending and the counts in hand, a stream that stays open is not waited for.
    if (reply.isClosed || this.isExact) call?.drain();
    else if (reply.pieces.length > before) call?.progress();
    if (reply.isClosed) this.conclude();
    else if (reply.error || events.isGarbled || (reply.cut && reply.finish === undefined)) {
      this.conclude();
      this.hangUp();
    } else if (reply.pieces.length > before) this.changed();
    return true;
  }

  end(): void {
    if (this.outcome) return;
    this.events?.end();
    const last = this.reply.pieces.slice(-MAX_REPEATS).map(({ text }) => text.trim());
    const isLoop = this.composed.route.framing === "lines" && last.length === MAX_REPEATS && new Set(last).size === 1;
    if (isLoop && this.reply.finish === undefined) this.reply.cut ??= { finish: "length" };
    this.conclude();
  }

  fail(failure: HttpFailure): void {
    if (this.outcome) return;
    this.conclude(failure);
    if (failure.status === 504 && !failure.refusal) this.tellToStop();
  }

  conclude(broken?: HttpFailure): void {
    const { reply } = this;
    this.requestId ??= broken?.requestId;
    this.outcome = reply.cut ?? this.failureInside() ?? this.ending() ?? broken ?? this.unfinished();
    if (this.outcome instanceof HttpFailure && isSpent(this.outcome)) {
      reply.finish = "length";
      reply.count({ generated: this.request.maxTokens });
      this.outcome = { finish: "length" };
    }
    // A reply that ran into its limit is that long, whatever its chunks held.
    const { maxTokens } = this.composed;
    if (!reply.isCounted && AT_LIMIT.includes(reply.finish ?? "") && !isOpenEnded(maxTokens)) {
      reply.counts.generated = maxTokens;
    }
    this.changed();
  }

  private ending(): GenerationEnd | undefined {
    const { finish, stopString, text } = this.reply;
    if (finish === undefined) return undefined;
    if (stopString !== undefined) return { finish: "stop", stopString, textLength: text.length };
    return { finish: AT_LIMIT.includes(finish) ? "length" : "end" };
  }

  /** A model that has nothing to say still writes its end-of-text token. A gateway that has lost its model writes none. */
  private get isEmpty(): boolean {
    const { finish, tokens, toolCalls, metadata } = this.reply;
    const hasNothing = tokens === 0 && !toolCalls && !metadata;
    return hasNothing && finish !== undefined && !AT_LIMIT.includes(finish) && !this.composed.mayBeEmpty;
  }

  private failureInside(): HttpFailure | undefined {
    const { error, finish = "" } = this.reply;
    const { address, scrub } = this.profile.server.upstream;
    if (!error && !GAVE_UP.includes(finish)) {
      if (!this.isEmpty) return undefined;
      return new HttpFailure(502, `${address.shown} sent an empty reply. Check the server's log.`, { retryable: true });
    }
    const { code, type } = fieldsOf(error);
    const given = countOf(code) ?? 0;
    const status = given >= 400 && given < 600 ? given : (STATUS_OF_TYPE.get(type) ?? 502);
    const body = scrub(JSON.stringify({ error }));
    const reason = error ? scrub(reasonIn(body)) : finish;
    return new HttpFailure(status, `${address.shown} failed in a reply: ${sentence(reason)}`, {
      retryable: isTransient(status),
      upstreamCode: codeIn(body),
      requestId: this.requestId,
      publicMessage: publicMessageOf(status, reason),
    });
  }

  private unfinished(): HttpFailure {
    const { shown } = this.profile.server.upstream.address;
    if (this.events?.contentType.includes("html") && this.reply.received === 0) {
      return new HttpFailure(502, `${shown} sent a web page and not a reply. Check --base-url.`);
    }
    const what = this.events?.isGarbled
      ? "sent a stream that is not JSON"
      : "ended its stream before the reply was finished";
    return new HttpFailure(502, `${shown} ${what}. Check the server's log, and --dialect.`, { retryable: true });
  }

  private hangUp(): void {
    this.transport?.cancel();
    if (this.billable && this.reply.finish === undefined) this.tellToStop();
  }

  /** For a server that may not notice a closed connection. */
  private tellToStop(): void {
    const { server, kind } = this.profile;
    const { abortPath } = kind.dialect;
    if (abortPath === null) return;
    const path = server.upstream.address.root(abortPath);
    const body = JSON.stringify({ rid: this.composed.body.rid });
    // The signal also ends a wait in a paused queue, which would keep the program from exiting.
    server.upstream.json({ path, headers: kind.headers, body }, AbortSignal.timeout(ABORT_MS), 0).catch(() => {});
  }
}
