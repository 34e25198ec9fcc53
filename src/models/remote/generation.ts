/** One extend on a server: its tries, its bill, and its pieces, which are handed to the clock one at a time. */

import { estimateTokens } from "../../runtime/limits/estimate-tokens.js";
import { isOpenEnded } from "../../runtime/limits/open-ended.js";
import type { GenerateListener, GenerateRequest, GenerationEnd } from "../../runtime/model.js";
import { textOfAll } from "../../runtime/text/token.js";
import { backoffMs } from "../../support/http.js";
import { compose, wantsRawRoute } from "./compose.js";
import { checkUncut, isOverContext, isOverLength, lengthWithin, promptTooLong } from "./context.js";
import { Exchange } from "./exchange.js";
import { GapFiller } from "./gap-filler.js";
import { HttpFailure } from "./http/failure.js";
import { APPROXIMATE, needsLens, type RemoteLens } from "./lens.js";
import type { Profile } from "./profile.js";
import type { RemotePrompt } from "./remote-prompt.js";
import { checkLogprobs, LOGPROB_SIGNALS } from "./traits.js";

export interface GenerationHost {
  profile: Profile;
  usage: { promptTokens: number; cachedTokens: number; estimated: boolean; hiddenTokens: number };
  warnings: Set<string>;
  lens: RemoteLens | undefined;
  /** There may be something to deliver. */
  changed(): void;
  /** Fails the question, as no other sample would fare better. */
  fail(error: unknown): void;
}

const MIN_LENGTH = 16;

export class Generation {
  /** The text that has been handed on, and is kept. Set when a try is closed. */
  text = "";
  isOver = false;
  private exchange: Exchange | undefined;
  private delivered = 0;
  /** Present where the strategy needs logprobs. */
  private filler: GapFiller | undefined;
  private failures = 0;
  private maxTokens: number;
  private watchesStep = false;
  private rendered: string | undefined;
  private lensState: "unneeded" | "ahead" | "reading" | "done";
  private unprepared: { error: unknown } | undefined;
  private preparing: AbortController | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly host: GenerationHost,
    private readonly prompt: RemotePrompt,
    private readonly written: string,
    private readonly request: GenerateRequest,
    private readonly listener: GenerateListener,
  ) {
    this.lensState = host.lens && needsLens(request.measures) ? "ahead" : "unneeded";
    const isRaw = wantsRawRoute(prompt, written, request, host.profile);
    // Anthropic's route requires a length, and a raw route may take a few tokens for one.
    const needsLength = isRaw || host.profile.kind.dialect.protocol === "anthropic";
    const isLeftOpen = isOpenEnded(request.maxTokens) && !needsLength;
    this.maxTokens = isLeftOpen ? request.maxTokens : lengthWithin(host.profile, this.likelyPromptTokens, request);
    if (isRaw || this.lensState === "ahead") void this.prepare(isRaw);
    else this.send();
  }

  private get likelyPromptTokens(): number {
    const { position } = this.request;
    return this.prompt.tokens + (this.written === "" ? 0 : Math.max(position, estimateTokens(this.written.length)));
  }

  /** Hands on at most one piece, and the ending if that is the last. True if it did anything. */
  deliver(): boolean {
    const { exchange, unprepared } = this;
    if (unprepared) return this.lose(unprepared.error, 0);
    if (!exchange) return false;
    const { reply, outcome } = exchange;
    if (outcome instanceof HttpFailure) return this.recover(exchange, outcome);
    if (outcome && this.filler) checkLogprobs(this.host.profile, reply);
    if (outcome && this.request.measures?.named) reply.padTo(reply.tokens);
    if (this.lensState === "ahead" && outcome) void this.readThroughLens(exchange, outcome);
    if (this.lensState === "ahead" || this.lensState === "reading") return false;
    const piece = reply.pieces[this.delivered];
    if (piece) {
      this.delivered++;
      this.listener.token(piece.text, this.filler?.fill(piece.signals) ?? piece.signals, undefined, piece.extras);
    }
    if (!outcome || this.isOver || this.delivered < reply.pieces.length) return piece !== undefined;
    return this.end(exchange, outcome, piece !== undefined);
  }

  /** Gives the tokens that the server made beyond those that were handed on. */
  halt(): number {
    this.isOver = true;
    clearTimeout(this.timer);
    this.preparing?.abort();
    return this.bill() - this.delivered;
  }

  private async prepare(isRaw: boolean): Promise<void> {
    this.preparing = new AbortController();
    try {
      if (this.lensState === "ahead" && !(await this.opensLens())) return;
      if (isRaw) this.rendered = await this.prompt.rendered(this.preparing.signal);
      this.send();
    } catch (error) {
      this.unprepared = { error };
      this.host.changed();
    }
  }

  /** A lens model that cannot load must fail before a token is spent. */
  private async opensLens(): Promise<boolean> {
    return (await this.host.lens?.open().catch(this.host.fail)) !== undefined;
  }

  private send(): void {
    if (this.isOver) return;
    const { host, prompt, written, rendered, request, maxTokens, watchesStep } = this;
    const { profile } = host;
    try {
      checkUncut(profile, prompt);
      const composed = compose({ prompt, written, rendered, request, maxTokens, watchesStep }, profile);
      for (const name of composed.leftOut)
        host.warnings.add(`${profile.model} does not take this ${name}, so it was left out.`);
      this.filler = request.measures?.named?.some((name) => LOGPROB_SIGNALS.includes(name))
        ? new GapFiller()
        : undefined;
      this.exchange = new Exchange(profile, composed, request, this.failures > 0 || written !== "", host.changed);
    } catch (error) {
      host.fail(error);
    }
  }

  /** Closes the present try, bills its prompt, and gives the tokens that it generated. */
  private bill(): number {
    const { exchange, host } = this;
    this.exchange = undefined;
    this.text = exchange ? textOfAll(exchange.reply.pieces.slice(0, this.delivered)) : "";
    exchange?.cancel();
    if (!exchange?.billable) return 0;
    const { reply } = exchange;
    const { counts, tokens } = reply;
    if (this.written === "" && counts.prompt !== undefined) this.prompt.count(counts.prompt);
    host.profile.observed.noteReply(reply);
    host.usage.promptTokens += counts.prompt ?? this.likelyPromptTokens;
    host.usage.cachedTokens += counts.cached ?? 0;
    host.usage.estimated ||= !exchange.isExact;
    // Some servers put zeros in every chunk's count.
    const isKnown = reply.isCounted && (tokens > 0 || reply.finish !== undefined);
    if (!isKnown) host.usage.hiddenTokens += Math.max(0, this.worstCase(exchange) - tokens);
    return tokens;
  }

  /** The most that a request with no count can have made. No token of text is shorter than a byte. */
  private worstCase({ reply, outcome }: Exchange): number {
    const { kind, observed } = this.host.profile;
    const hidesThought = this.prompt.thought !== "none" && (kind.dialect.hidesThought || !reply.hasThought);
    const isAllShown =
      reply.received > 0 && !(outcome instanceof HttpFailure) && !hidesThought && !observed.hidesTokens;
    return isAllShown ? Math.min(this.maxTokens, reply.bytes + 1) : this.maxTokens;
  }

  private end(exchange: Exchange, outcome: GenerationEnd, hasDelivered: boolean): boolean {
    const { reply } = exchange;
    const { stop, stepEnd } = this.request;
    let ending = outcome;
    if (outcome.finish === "stop" && !stop.includes(outcome.stopString)) {
      const isStep = outcome.stopString === stepEnd;
      // The server has stopped at a blank line that no step came before.
      if (isStep && reply.text.trim() === "") {
        this.watchesStep = true;
        return this.again(new HttpFailure(502, "The limits left no room to write a step again."), 0);
      }
      // A server leaves the stop string out, and a step keeps it.
      if (isStep) reply.write(outcome.stopString);
      exchange.outcome = ending = { finish: isStep ? "step" : "end" };
      if (isStep) return hasDelivered || this.deliver();
    }
    this.isOver = true;
    const tokens = this.bill();
    this.text = this.text.slice(0, ending.textLength);
    // Text needs a token to hold it, and so does the end of text: without one, a sample counts as never begun.
    const least = this.text === "" && ending.finish !== "end" ? 0 : 1;
    const { toolCalls, metadata } = reply;
    if (metadata?.filtered) this.host.warnings.add(`${this.host.profile.model} withheld a reply (${reply.finish}).`);
    this.listener.end({ ...ending, tokens: Math.max(tokens, least), toolCalls, metadata });
    return true;
  }

  private recover(exchange: Exchange, failure: HttpFailure): boolean {
    const { profile } = this.host;
    const reason = failure.refusal?.reason ?? failure.message;
    if (isOverLength(failure, reason) && this.maxTokens > MIN_LENGTH && !isOpenEnded(this.maxTokens)) {
      // A length that is too much for this prompt may do for a shorter one.
      if (!isOverContext(failure, reason)) profile.observed.noteRefusedLength(this.maxTokens);
      this.maxTokens = Math.ceil(this.maxTokens / 2);
      return this.again(failure, 0);
    }
    if (exchange.reply.received === 0 && isOverContext(failure, reason)) {
      if (this.written !== "") return this.end(exchange, { finish: "length" }, false);
      return this.lose(promptTooLong(profile, reason), this.bill() - this.delivered);
    }
    const isAboutFields = failure.refusal && (failure.status === 400 || failure.status === 422);
    if (isAboutFields && profile.refused.learn(reason, exchange.composed.body, this.prompt.extra)) {
      return this.again(failure, 0);
    }
    if (failure.retryable && ++this.failures <= profile.server.upstream.limits.retries) {
      return this.again(failure, backoffMs(this.failures));
    }
    return this.lose(failure, this.bill() - this.delivered);
  }

  /** A refused request cost nothing, so its grant is still whole. Any other needs a new one. */
  private again(failure: HttpFailure, waitMs: number): true {
    const wasBilled = this.exchange?.billable;
    const unseen = this.bill() - this.delivered;
    if (wasBilled && !this.listener.restart(unseen)) return this.lose(failure, 0);
    this.delivered = 0;
    this.text = "";
    if (this.lensState === "done") this.lensState = "ahead";
    if (!this.isOver) this.timer = setTimeout(() => this.send(), waitMs);
    return true;
  }

  private lose(error: unknown, unseen: number): true {
    this.isOver = true;
    this.listener.lose(error, unseen);
    return true;
  }

  private async readThroughLens({ reply }: Exchange, ending: GenerationEnd): Promise<void> {
    const { host, prompt, written, request } = this;
    this.lensState = "reading";
    try {
      await host.lens?.measure(prompt, written, reply, ending.finish === "end", request.measures?.lens);
      host.warnings.add(APPROXIMATE);
      this.lensState = "done";
      host.changed();
    } catch (error) {
      if (!this.isOver) host.fail(error);
    }
  }
}
