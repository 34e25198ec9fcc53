/** One `generate` on a server: the requests that it takes, and how it recovers when one fails. */

import { estimateTokens } from "../../runtime/limits/estimate-tokens.js";
import { isOpenEnded } from "../../runtime/limits/open-ended.js";
import type { GenerateListener, GenerateRequest, GenerationEnd } from "../../runtime/model.js";
import { textOfAll } from "../../runtime/text/token.js";
import type { HttpHandler, HttpHeaders } from "../../support/http.js";
import { type BufferedConnection, BufferedGeneration, type RequestUsage } from "./buffered.js";
import { compose, wantsRawRoute } from "./compose.js";
import { allowanceIn, isOverContext, isOverLength, lengthWithin, promptTooLong } from "./context.js";
import { Exchange } from "./exchange.js";
import { GapFiller } from "./gap-filler.js";
import type { HttpCall } from "./http/call.js";
import { HttpFailure } from "./http/failure.js";
import type { Launchable } from "./launcher.js";
import { APPROXIMATE, needsLens, type RemoteLens } from "./lens.js";
import { fewerThan, NAMES_LOGPROBS, needsLogprobs, requestKindOf } from "./optional-logprobs.js";
import type { Profile } from "./profile.js";
import type { RawPrompt, RemotePrompt } from "./remote-prompt.js";
import { SharedRequest } from "./shared-request.js";
import { checkLogprobs } from "./traits.js";
import { openAiChat } from "./wire/openai.js";
import type { Counts } from "./wire/reply.js";

export interface GenerationHost extends Pick<BufferedConnection, "usage" | "changed" | "fail"> {
  profile: Profile;
  warnings: Set<string>;
  lens: RemoteLens | undefined;
  headers: HttpHeaders | undefined;
  requestIds: Set<string>;
}

const MIN_LENGTH = 16;
const NAMES_CHOICES = /(?:^|[\s'"`])n(?:_cmpl)?\b|\bchoices?\b|candidate/i;

export class RemoteGeneration extends BufferedGeneration implements Launchable {
  /** The text that was delivered and is kept. Set when a request is closed. */
  text = "";
  exchange: Exchange | undefined;
  /** Present where the strategy needs logprobs. */
  private filler: GapFiller | undefined;
  private failures = 0;
  private maxTokens: number;
  private mostLogprobs: number;
  private watchesStep = false;
  private goesAlone = false;
  private rawPrompt: RawPrompt | undefined;
  private lensState: "unneeded" | "ahead" | "reading" | "done";
  private setupFailure: { error: unknown } | undefined;
  private preparing: AbortController | undefined;
  private timer: NodeJS.Timeout | undefined;
  private withdrawRetry: (() => void) | undefined;

  constructor(
    private readonly host: GenerationHost,
    private readonly prompt: RemotePrompt,
    private readonly written: string,
    private readonly request: GenerateRequest,
    listener: GenerateListener,
  ) {
    super(host.usage, listener);
    this.mostLogprobs = host.profile.observed.mostLogprobs[requestKindOf(prompt.prompt)];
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

  deliver(): boolean {
    const { exchange, setupFailure } = this;
    if (setupFailure) return this.lose(setupFailure.error);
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

  override halt(): number {
    clearTimeout(this.timer);
    this.withdrawRetry?.();
    this.preparing?.abort();
    return super.halt();
  }

  private async prepare(isRaw: boolean): Promise<void> {
    this.preparing = new AbortController();
    try {
      if (this.lensState === "ahead" && !(await this.opensLens())) return;
      if (isRaw) this.rawPrompt = await this.prompt.rawWith(this.written, this.preparing.signal);
      this.send();
    } catch (error) {
      this.setupFailure = { error };
      this.host.changed();
    }
  }

  /** A lens model that cannot load must fail before a token is spent. */
  private async opensLens(): Promise<boolean> {
    return (await this.host.lens?.open().catch(this.host.fail)) !== undefined;
  }

  private send(): void {
    if (this.isOver) return;
    this.filler = needsLogprobs(this.request.measures) ? new GapFiller() : undefined;
    this.prompt.launcher.add(this);
  }

  /** A stop string might have to be watched for, and vLLM refuses `n` at temperature 0. */
  get groupKey(): string | undefined {
    const { together, sampling, stop, stepEnd, measures, fork } = this.request;
    const { profile } = this.host;
    if (!together || !fork || this.goesAlone) return undefined;
    if (profile.mostChoices === 1 || profile.kind.dialect.abortPath !== null) return undefined;
    const route = this.rawPrompt === undefined ? this.prompt.wire.route : profile.raw;
    const isPlain = this.written === "" && stop.length === 0 && stepEnd === undefined && sampling.temperature > 0;
    return isPlain && route?.takesChoices ? JSON.stringify([fork.seed, this.maxTokens, sampling, measures]) : undefined;
  }

  get place(): number {
    return this.request.fork?.index ?? 0;
  }

  sendFor(samples: readonly this[]): void {
    const { host, prompt, written, rawPrompt, request, maxTokens, watchesStep, mostLogprobs, changed } = this;
    const { profile } = host;
    try {
      const composed = compose(
        { prompt, written, rawPrompt, request, maxTokens, watchesStep, mostLogprobs, choices: samples.length },
        profile,
      );
      for (const name of composed.leftOut)
        host.warnings.add(`${profile.model} does not take this ${name}, so it was left out.`);
      const headers = host.headers ? { ...host.headers, ...profile.kind.headers } : profile.kind.headers;
      const urgent = this.failures > 0 || written !== "";
      const send = (handler: HttpHandler<HttpFailure>): HttpCall =>
        profile.server.upstream.send(
          { path: composed.path, headers, body: JSON.stringify(composed.body), urgent },
          handler,
        );
      const exchanges = samples.map(() => new Exchange(profile, composed, request, changed));
      const shared = samples.length > 1 ? new SharedRequest(exchanges, send, changed) : undefined;
      for (const [index, exchange] of exchanges.entries()) {
        (samples[index] as this).exchange = exchange;
        if (shared) exchange.transport = shared.transportFor(exchange);
        else exchange.sendAlone(send);
      }
    } catch (error) {
      host.fail(error);
    }
  }

  private readonly changed = (): void => {
    this.prompt.launcher.checkLeader();
    this.host.changed();
  };

  protected closeRequest(): RequestUsage | undefined {
    const { exchange, host } = this;
    if (!exchange) return undefined;
    this.exchange = undefined;
    this.text = textOfAll(exchange.reply.pieces.slice(0, this.delivered));
    exchange.cancel();
    this.prompt.launcher.checkLeader();
    if (exchange.requestId !== undefined) host.requestIds.add(exchange.requestId);
    if (!exchange.billable) return undefined;
    const { reply } = exchange;
    const { counts, tokens } = reply;
    if (this.written === "" && counts.prompt !== undefined) this.prompt.count(counts.prompt);
    host.profile.observed.noteReply(reply);
    if (this.prompt.prompt.thinking === false && (reply.hasThought || counts.reasoning)) {
      host.warnings.add(`${host.profile.model} thought, though it was asked not to.`);
    }
    // Some servers put zeros in every chunk's count.
    const isKnown = reply.isCounted && (tokens > 0 || reply.finish !== undefined);
    // The server cannot be told to stop one choice of a request.
    const runsOn = reply.finish === undefined && exchange.transport?.shared?.isOpen;
    const read: Counts = exchange.transport?.paysPrompt ? counts : { prompt: 0 };
    return {
      promptTokens: read.prompt ?? this.likelyPromptTokens,
      cachedTokens: read.cached,
      cacheWriteTokens: read.cacheWrite,
      generatedTokens: tokens,
      reasoningTokens: counts.reasoning,
      maxGeneratedTokens: runsOn ? this.maxTokens : isKnown ? tokens : this.worstCase(exchange),
      isExact: exchange.isExact,
    };
  }

  /** The most that a request with no count can have made. No token of text is shorter than a byte. */
  private worstCase({ reply, outcome }: Exchange): number {
    const { kind, observed, mayThink } = this.host.profile;
    const hidesThought =
      this.prompt.thought === "none"
        ? mayThink && kind.dialect.hidesThought
        : kind.dialect.hidesThought || !reply.hasThought;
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
      // The server stopped at a separator before any step, so ask again and look for the separator here.
      if (isStep && reply.text.trim() === "") {
        this.watchesStep = true;
        return this.retry(new HttpFailure(502, "The limits left no room to write a step again."), 0);
      }
      // A server leaves the stop string out, and a step keeps it.
      if (isStep) reply.write(outcome.stopString);
      exchange.outcome = ending = { finish: isStep ? "step" : "end" };
      if (isStep) return hasDelivered || this.deliver();
    }
    const { mostLogprobs } = this.host.profile.observed;
    const kind = requestKindOf(this.prompt.prompt);
    mostLogprobs[kind] = Math.min(mostLogprobs[kind], this.mostLogprobs);
    this.isOver = true;
    const tokens = this.bill();
    this.text = this.text.slice(0, ending.textLength);
    // A sample of 0 tokens counts as never begun, so any text, or the end of text, is at least 1.
    const minTokens = this.text === "" && ending.finish !== "end" ? 0 : 1;
    const { toolCalls, metadata } = reply;
    if (metadata?.filtered) this.host.warnings.add(`${this.host.profile.model} withheld a reply (${reply.finish}).`);
    this.listener.end({ ...ending, tokens: Math.max(tokens, minTokens), toolCalls, metadata });
    return true;
  }

  private recover(exchange: Exchange, failure: HttpFailure): boolean {
    const { profile } = this.host;
    const reason = failure.refusal?.reason ?? failure.message;
    const { shared } = exchange.transport ?? {};
    const { optionalLogprobs } = exchange.composed;
    if (optionalLogprobs && NAMES_LOGPROBS.test(reason)) return this.askForFewer(optionalLogprobs, failure);
    // An older llama.cpp refuses `n` with a 500.
    const mayRefuseChoices = failure.refusal && (!failure.retryable || failure.status === 500);
    if (shared && (shared.isIgnored || (mayRefuseChoices && NAMES_CHOICES.test(reason)))) {
      profile.mostChoices = 1;
      return this.retry(failure, 0);
    }
    const allowance = allowanceIn(reason, this.maxTokens);
    const isTooLong = allowance !== undefined || isOverLength(failure, reason);
    if (isTooLong && this.maxTokens > MIN_LENGTH && !isOpenEnded(this.maxTokens)) {
      // A length that is too much for this prompt may do for a shorter one.
      const isAlwaysTooLong = !isOverContext(failure, reason) && this.maxTokens >= (allowance ?? 0);
      if (isAlwaysTooLong) profile.observed.noteRefusedLength(this.maxTokens);
      this.maxTokens = Math.ceil(this.maxTokens / 2);
      return this.retry(failure, 0);
    }
    if (exchange.reply.received === 0 && isOverContext(failure, reason)) {
      if (this.written !== "") return this.end(exchange, { finish: "length" }, false);
      return this.lose(promptTooLong(profile, reason));
    }
    const isOnChat = failure.refusal && exchange.composed.route === openAiChat;
    if (isOnChat && profile.refused.learnRoute(reason, this.prompt.prompt)) return this.retry(failure, 0);
    // OpenAI answers 403 where a model gives no logprobs.
    const isAboutFields = failure.refusal && [400, 403, 422].includes(failure.status);
    if (isAboutFields && profile.refused.learn(reason, exchange.composed)) return this.retry(failure, 0);
    // A gateway may refuse `n` without naming it.
    if (isAboutFields && shared) {
      this.goesAlone = true;
      return this.retry(failure, 0);
    }
    // Or logprobs.
    if (isAboutFields && optionalLogprobs) return this.askForFewer(optionalLogprobs, failure);
    if (failure.retryable && ++this.failures <= profile.server.upstream.limits.retries) {
      return this.retry(failure, failure.backoffMs(this.failures));
    }
    return this.lose(failure);
  }

  private askForFewer(alternatives: number, failure: HttpFailure): true {
    this.mostLogprobs = fewerThan(alternatives);
    return this.retry(failure, 0);
  }

  /** A refused request cost nothing, so its token grant still stands. A billed one needs a new grant. */
  private retry(failure: HttpFailure, waitMs: number): true {
    const { billable: wasBilled, transport } = this.exchange ?? {};
    const unseen = this.bill() - this.delivered;
    const mayRetry = !wasBilled || this.listener.restart(unseen);
    this.delivered = 0;
    if (!mayRetry) return this.lose(failure);
    this.text = "";
    if (this.lensState === "done") this.lensState = "ahead";
    if (this.isOver) return true;
    if (transport?.shared) this.withdrawRetry = transport.shared.retryAfter(waitMs, () => this.send());
    else this.timer = setTimeout(() => this.send(), waitMs);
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
