/** Starts extends on the model within a question's limits, pays for them, and notes which were held back or lost. */

import type { Finish, ProgressEvent } from "../events.js";
import type { Ask, Grant } from "../limits/account.js";
import type { Deadline } from "../limits/deadline.js";
import type { Ledger } from "../limits/ledger.js";
import { isOpenEnded } from "../limits/open-ended.js";
import type { GenerateListener, GenerationEnd } from "../model.js";
import { pushToken, recount } from "../text/token.js";
import { type Generation, type GenerationOrder, isGenerating } from "./generation.js";

export interface DispatcherHost {
  ledger: Ledger;
  deadline?: Deadline | undefined;
  emit(event: ProgressEvent): void;
  fail(error: unknown): void;
}

const NO_GRANT: Grant = { tokens: 0, byCost: false, used: 0, held: 0 };

/** Under a cap, samples with no limit of their own wait their turn rather than get less than this. */
const MIN_SHARE = 4096;

/** `share` is its part of what the caps have left, for a sample with no limit of its own. */
function askOf({ sequence, request, forAnswer, forcing }: GenerationOrder, reserved: number, share: number): Ask {
  const promptTokens = sequence.promptBound();
  const tokens = Math.min(request.maxTokens, isOpenEnded(request.maxTokens) ? share : Number.POSITIVE_INFINITY);
  const answer = forcing && { promptTokens: promptTokens + tokens + forcing.cueTokens, tokens: forcing.tokens };
  return {
    tokens,
    promptTokens,
    isPromptUnsure: sequence.isPromptUnsure,
    forAnswer,
    reserved: forAnswer ? 0 : reserved,
    answer,
  };
}

export class Dispatcher {
  /** Why each lost sample was lost, by branch. */
  readonly lost = new Map<number, unknown>();
  private readonly begun = new Set<number>();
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
    this.begun.add(branch);
  }

  /** What is still running is paid for, since other questions may share the cap on cost. */
  stop(generations: readonly Generation[]): void {
    this.stopped = true;
    for (const generation of generations) if (isGenerating(generation)) this.halt(generation, "released");
  }

  endOverdue(generations: readonly Generation[]): void {
    const { deadline } = this.host;
    if (!deadline) return;
    const allowed = { reasoning: deadline.allows(false), answer: deadline.allows(true) };
    for (const generation of generations) {
      if (generation.finish || (generation.order.forAnswer ? allowed.answer : allowed.reasoning)) continue;
      if (generation.grant) this.halt(generation, "time-limit");
      else Object.assign(generation, { grant: NO_GRANT, startTick: this.clock.now, finish: "time-limit" });
      this.timedOut.add(generation.order.branch);
    }
  }

  /** Forced answers go first, and then the samples that have come furthest, so that what is paid for gets finished. */
  grantTokens(generations: readonly Generation[]): void {
    const waiting = generations.filter((generation) => generation.grant === undefined);
    if (waiting.length === 0) return;
    waiting.sort(
      ({ order: a }, { order: b }) =>
        Number(b.forAnswer) - Number(a.forAnswer) || b.request.position - a.request.position,
    );
    let reserved = generations.reduce((sum, other) => sum + (isGenerating(other) ? other.order.reserve : 0), 0);
    // Taken before any is granted, so that each gets the same.
    const shares = waiting.map(({ order }) => Math.floor(order.model.account.freeTokens / waiting.length));
    for (const [index, generation] of waiting.entries()) {
      const share = Math.max(MIN_SHARE, shares[index] as number);
      reserved += generation.order.reserve;
      const grant = generation.order.model.account.grant(askOf(generation.order, reserved, share));
      if (grant === "wait") return;
      Object.assign(generation, { grant, startTick: this.clock.now });
      this.start(generation, grant.tokens);
    }
  }

  private start(generation: Generation, maxTokens: number): void {
    const { branch, model, sequence, request, watch } = generation.order;
    if (maxTokens === 0) {
      this.end(generation, { finish: "length" });
      // A sample that the caps never let start is not one of those left: an outage must not pass for a want of answer.
      if (request.position === 0 && request.maxTokens > 0) this.begun.delete(branch);
      this.failIfFewLeft([...this.lost.values()].at(-1));
      return;
    }
    model.calls++;
    this.host.emit({ type: "extend", branch });
    // A watcher or the time limit may cancel what the strategy would not.
    const together = generation.order.together && !watch && !this.host.deadline;
    if (!this.stopped) sequence.generate({ ...request, maxTokens, together }, this.listenerFor(generation));
  }

  private listenerFor(generation: Generation): GenerateListener {
    const { ledger, emit } = this.host;
    const { branch, model, watch } = generation.order;
    return {
      token: (text, signals, id, extras) => {
        const made = pushToken(generation.tokens, text, signals, id, extras);
        model.account.charge(generation.grant as Grant);
        emit({ type: "token", branch, text, generatedTokens: ledger.spent });
        if (!watch) return;
        this.clock.betweenAdvances(() => {
          const finish = watch(made);
          if (finish && isGenerating(generation)) this.halt(generation, finish);
        });
      },
      end: (ending) => this.end(generation, ending),
      restart: (unseen) => this.restart(generation, unseen),
      lose: (error, unseen = 0) => {
        this.close(generation, "failed", unseen);
        this.lost.set(branch, error);
        this.failIfFewLeft(error);
      },
    };
  }

  private failIfFewLeft(error: unknown): void {
    if (2 * this.lost.size > this.begun.size) this.host.fail(error);
  }

  private end(generation: Generation, ending: GenerationEnd): void {
    const { order, tokens } = generation;
    const grant = generation.grant as Grant;
    const uncounted = (ending.tokens ?? tokens.length) - tokens.length;
    if (uncounted !== 0) recount(tokens, tokens.length + uncounted);
    generation.textLength = ending.textLength;
    generation.toolCalls = ending.toolCalls;
    generation.metadata = ending.metadata;
    if (ending.finish === "stop") generation.stopString = ending.stopString;
    const capped =
      ending.finish === "length" && grant.tokens < order.request.maxTokens && tokens.length >= grant.tokens;
    if (capped && !generation.finish) this.limited.add(order.branch);
    this.costLimited ||= capped && grant.byCost;
    this.close(generation, capped ? "token-limit" : ending.finish, uncounted);
  }

  /** A second try needs a grant of its own, as large as the first. */
  private restart(generation: Generation, unseen: number): boolean {
    const { order, tokens } = generation;
    const first = generation.grant as Grant;
    this.settle(generation, unseen);
    // A watcher has seen the discarded tokens, and cannot forget them.
    if (order.watch && tokens.length > 0) return false;
    const grant = order.model.account.grant({ ...askOf(order, 0, first.tokens), tokens: first.tokens });
    if (grant === "wait") return false;
    Object.assign(generation, { grant, settled: false });
    if (grant.tokens < first.tokens) return false;
    Object.assign(generation, { tokens: [], startTick: this.clock.now });
    order.model.calls++;
    this.host.emit({ type: "restart", branch: order.branch });
    return true;
  }

  halt(generation: Generation, finish: Finish): void {
    this.close(generation, finish, generation.order.sequence.halt());
  }

  private close(generation: Generation, finish: Finish, unseen: number): void {
    generation.finish ??= finish;
    this.settle(generation, unseen);
  }

  private settle(generation: Generation, unseen: number): void {
    if (generation.settled) return;
    generation.settled = true;
    const { account } = generation.order.model;
    account.charge(generation.grant as Grant, unseen);
    account.settle(generation.grant as Grant);
  }
}
