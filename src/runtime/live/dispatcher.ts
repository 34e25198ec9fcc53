/** Starts extends on the model within a question's limits, pays for them, and notes which were held back or lost. */

import type { Finish } from "../branch.js";
import type { ProgressEvent } from "../events.js";
import type { Account, Ask, Grant } from "../limits/account.js";
import type { Deadline } from "../limits/deadline.js";
import { isOpenEnded } from "../limits/open-ended.js";
import type { GenerateListener, GenerationEnd } from "../model.js";
import { pushToken, recount } from "../text/token.js";
import { type Generation, type GenerationOrder, isGenerating } from "./generation.js";

/** The models of a run share these, so that a critic's one lost request is not all of them. */
export interface Attempts {
  begun: Set<number>;
  /** Why each lost sample was lost. */
  lost: Map<number, unknown>;
}

export interface DispatcherHost {
  attempts: Attempts;
  account: Account;
  deadline?: Deadline | undefined;
  emit(event: ProgressEvent): void;
  fail(error: unknown): void;
}

const NO_GRANT: Grant = { tokens: 0, byCost: false, used: 0, held: 0 };

/** Under a cap, samples with no limit of their own wait their turn rather than get less than this. */
const MIN_SHARE = 4096;

/** `share` is its part of what the caps have left, for a sample with no limit of its own. */
function askOf({ track, request, forAnswer, forcing }: GenerationOrder, reserved: number, share: number): Ask {
  const promptTokens = track.promptBound();
  const tokens = Math.min(request.maxTokens, isOpenEnded(request.maxTokens) ? share : Number.POSITIVE_INFINITY);
  const answer = forcing && { promptTokens: promptTokens + tokens + forcing.cueTokens, tokens: forcing.tokens };
  return {
    tokens,
    promptTokens,
    isPromptUnsure: track.isPromptUnsure,
    forAnswer,
    reserved: forAnswer ? 0 : reserved,
    answer,
  };
}

export class Dispatcher {
  calls = 0;
  /** The cap on cost, and not only the one on tokens, has held a branch back. */
  costLimited = false;
  /** The branches that the total cap has held back. */
  readonly limited = new Set<number>();
  /** Those that the time limit has. */
  readonly timedOut = new Set<number>();
  stopped = false;

  constructor(
    private readonly host: DispatcherHost,
    private readonly clock: { readonly now: number; betweenAdvances(action: () => void): void },
  ) {}

  begin(branch: number): void {
    this.host.attempts.begun.add(branch);
  }

  /** What is still running is paid for, since other questions may share the costBudget. */
  stop(extensions: readonly Generation[]): void {
    this.stopped = true;
    for (const extension of extensions) if (isGenerating(extension)) this.halt(extension, "released");
  }

  endOverdue(extensions: readonly Generation[]): void {
    const { deadline } = this.host;
    if (!deadline) return;
    const allowed = { reasoning: deadline.allows(false), answer: deadline.allows(true) };
    for (const extension of extensions) {
      if (extension.finish || (extension.order.forAnswer ? allowed.answer : allowed.reasoning)) continue;
      if (extension.grant) this.halt(extension, "time-limit");
      else Object.assign(extension, { grant: NO_GRANT, startTick: this.clock.now, finish: "time-limit" });
      this.timedOut.add(extension.order.branch);
    }
  }

  /** Forced answers go first, and then the samples that have come furthest, so that what is paid for gets finished. */
  grantTokens(extensions: readonly Generation[]): void {
    const waiting = extensions.filter((extension) => extension.grant === undefined);
    if (waiting.length === 0) return;
    waiting.sort(
      ({ order: a }, { order: b }) =>
        Number(b.forAnswer) - Number(a.forAnswer) || b.request.position - a.request.position,
    );
    let reserved = extensions.reduce((sum, other) => sum + (isGenerating(other) ? other.order.reserve : 0), 0);
    const share = Math.max(MIN_SHARE, Math.floor(this.host.account.freeTokens / waiting.length));
    for (const extension of waiting) {
      reserved += extension.order.reserve;
      const grant = this.host.account.grant(askOf(extension.order, reserved, share));
      if (grant === "wait") return;
      Object.assign(extension, { grant, startTick: this.clock.now });
      this.start(extension, grant.tokens);
    }
  }

  private start(extension: Generation, maxTokens: number): void {
    const { branch, track, request } = extension.order;
    if (maxTokens === 0) {
      this.end(extension, { finish: "length" });
      // A sample that the caps never let start is not one of those left: an outage must not pass for a want of answer.
      if (request.position === 0 && request.maxTokens > 0) this.host.attempts.begun.delete(branch);
      this.failIfFewLeft([...this.host.attempts.lost.values()].at(-1));
      return;
    }
    this.calls++;
    this.host.emit({ type: "extend", branch });
    if (!this.stopped) track.generate({ ...request, maxTokens }, this.listenerFor(extension));
  }

  private listenerFor(extension: Generation): GenerateListener {
    const { account, emit } = this.host;
    const { branch, watch } = extension.order;
    return {
      token: (text, signals, id, extras) => {
        const made = pushToken(extension.tokens, text, signals, id, extras);
        account.charge(extension.grant as Grant);
        emit({ type: "token", branch, text, generatedTokens: account.limits.ledger.spent });
        if (!watch) return;
        this.clock.betweenAdvances(() => {
          const finish = watch(made);
          if (finish && isGenerating(extension)) this.halt(extension, finish);
        });
      },
      end: (ending) => this.end(extension, ending),
      restart: (unseen) => this.restart(extension, unseen),
      lose: (error, unseen = 0) => {
        this.close(extension, "failed", unseen);
        this.host.attempts.lost.set(branch, error);
        this.failIfFewLeft(error);
      },
    };
  }

  private failIfFewLeft(error: unknown): void {
    const { lost, begun } = this.host.attempts;
    if (2 * lost.size > begun.size) this.host.fail(error);
  }

  private end(extension: Generation, ending: GenerationEnd): void {
    const { order, tokens } = extension;
    const grant = extension.grant as Grant;
    const uncounted = (ending.tokens ?? tokens.length) - tokens.length;
    if (uncounted !== 0) recount(tokens, tokens.length + uncounted);
    extension.textLength = ending.textLength;
    extension.toolCalls = ending.toolCalls;
    extension.metadata = ending.metadata;
    if (ending.finish === "stop") extension.stopString = ending.stopString;
    const capped =
      ending.finish === "length" && grant.tokens < order.request.maxTokens && tokens.length >= grant.tokens;
    if (capped && !extension.finish) this.limited.add(order.branch);
    this.costLimited ||= capped && grant.byCost;
    this.close(extension, capped ? "token-limit" : ending.finish, uncounted);
  }

  /** A second try needs a grant of its own, as large as the first. */
  private restart(extension: Generation, unseen: number): boolean {
    const { order, tokens } = extension;
    const first = extension.grant as Grant;
    this.settle(extension, unseen);
    // A watcher has seen the discarded tokens, and cannot forget them.
    if (order.watch && tokens.length > 0) return false;
    const grant = this.host.account.grant({ ...askOf(order, 0, first.tokens), tokens: first.tokens });
    if (grant === "wait") return false;
    Object.assign(extension, { grant, settled: false });
    if (grant.tokens < first.tokens) return false;
    Object.assign(extension, { tokens: [], startTick: this.clock.now });
    this.calls++;
    this.host.emit({ type: "restart", branch: order.branch });
    return true;
  }

  halt(extension: Generation, finish: Finish): void {
    this.close(extension, finish, extension.order.track.halt());
  }

  private close(extension: Generation, finish: Finish, unseen: number): void {
    extension.finish ??= finish;
    this.settle(extension, unseen);
  }

  private settle(extension: Generation, unseen: number): void {
    if (extension.settled) return;
    extension.settled = true;
    this.host.account.charge(extension.grant as Grant, unseen);
    this.host.account.settle(extension.grant as Grant);
  }
}
