/**
 * Time counted in tokens. Running extends advance one token a tick, and their ends are announced in tick order
 * with ties in launch order, however the model happens to schedule them.
 */
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { Account, Ask, Grant } from "./account.js";
import type { Finish } from "./branch.js";
import type { Deadline } from "./deadline.js";
import type { ProgressEvent } from "./events.js";
import type { Connection, Ending, GenerateListener, GenerateRequest, Track } from "./model.js";
import type { ToolCall } from "./prompt.js";
import { pushToken, recount, type Token, textOfAll } from "./token.js";

/** How often a request asks again while other questions, or a judge, hold what it needs. */
export const GRANT_POLL_MS = 5;
const DEADLINE_POLL_MS = 25;

export interface Generated {
  text: string;
  tokens: Token[];
  finish: Finish;
  stopString?: string | undefined;
  toolCalls?: readonly ToolCall[] | undefined;
}

export interface Order {
  branch: number;
  track: Track;
  request: GenerateRequest;
  /** May spend the allowance that is kept for an answer. */
  forAnswer: boolean;
  /** What its answer may need after it, where it stops short of the limit for one sample. */
  reserve: number;
  /** The most that forcing its answer would append and generate. Absent where it would not be forced. */
  forcing?: { cueTokens: number; tokens: number } | undefined;
  /** Sees each token, and may end the extend after it. */
  watch: ((token: Token) => Finish | undefined) | undefined;
  done(generated: Generated): void;
}

export interface Extension extends Omit<Generated, "finish" | "text"> {
  order: Order;
  /** How much of its tokens' text is kept, where that is not all. */
  textLength?: number | undefined;
  /** Undefined while it waits for tokens. */
  grant?: Grant;
  /** Its grant has been paid for and given back. */
  settled?: boolean;
  startTick: number;
  finish?: Finish;
  cancelled?: boolean;
}

interface Alarm {
  tick: number;
  ring(): void;
}

const NO_GRANT: Grant = { tokens: 0, byCost: false, used: 0, held: 0 };

const tickOf = (extension: Extension): number => extension.startTick + extension.tokens.length;
const isGenerating = (extension: Extension): boolean => extension.grant !== undefined && !extension.finish;

function askOf({ track, request, forAnswer, forcing }: Order, reserved: number): Ask {
  const promptTokens = track.promptBound();
  const tokens = request.maxTokens;
  const answer = forcing && { promptTokens: promptTokens + tokens + forcing.cueTokens, tokens: forcing.tokens };
  return { tokens, promptTokens, forAnswer, reserved: forAnswer ? 0 : reserved, answer };
}

export interface ClockHost {
  connection: Connection;
  account: Account;
  deadline?: Deadline | undefined;
  emit(event: ProgressEvent): void;
  fail(error: unknown): void;
}

export class Clock {
  now = 0;
  calls = 0;
  /** The cap on cost, and not only the one on tokens, has held a branch back. */
  costLimited = false;
  /** Why each lost sample was lost. */
  readonly lost = new Map<number, unknown>();
  private readonly begun = new Set<number>();
  /** The branches that the total cap has held back. */
  readonly limited = new Set<number>();
  /** Those that the time limit has. */
  readonly timedOut = new Set<number>();
  /** In launch order, until announced. */
  private extensions: Extension[] = [];
  private readonly alarms = new Set<Alarm>();
  private readonly deferred: (() => void)[] = [];
  private turning: Promise<void> | undefined;
  private advancing = false;
  private stopped = false;

  constructor(private readonly host: ClockHost) {}

  get busy(): boolean {
    return this.extensions.some((extension) => !extension.cancelled);
  }

  launch(order: Order): Extension {
    const extension: Extension = { order, tokens: [], startTick: this.now };
    this.extensions.push(extension);
    this.begun.add(order.branch);
    this.turning ??= this.turn().catch(this.host.fail);
    if (this.advancing) this.host.connection.wake?.();
    return extension;
  }

  /** The extension is charged for what it has made, a token that is in flight included. */
  cancel(extension: Extension): void {
    extension.cancelled = true;
    if (this.advancing) this.host.connection.wake?.();
    this.betweenAdvances(() => {
      if (!this.extensions.includes(extension)) return;
      if (isGenerating(extension)) this.halt(extension, "released");
      extension.finish = "released";
      this.announce([extension]);
    });
  }

  /** The branch goes on from where it was held back, so it has lost nothing yet. */
  resume(branch: number): void {
    this.limited.delete(branch);
    this.timedOut.delete(branch);
  }

  betweenAdvances(action: () => void): void {
    if (this.advancing) this.deferred.push(action);
    else action();
  }

  /** Rings at a tick unless the returned function is called first. */
  setAlarm(ticks: number, ring: () => void): () => void {
    const alarm = { tick: this.now + ticks, ring };
    this.alarms.add(alarm);
    return () => this.alarms.delete(alarm);
  }

  /** Resolves once no token is in flight, so that the bill is final. */
  async settled(): Promise<void> {
    await this.turning;
  }

  /** What is still running is paid for, since other questions may share the purse. */
  stop(): void {
    this.stopped = true;
    for (const extension of this.extensions) if (isGenerating(extension)) this.halt(extension, "released");
  }

  private async turn(): Promise<void> {
    // Each pause lets the strategy react to the last tick before another token is made.
    for (await nextTurn(); this.extensions.length > 0 && !this.stopped; await nextTurn()) {
      this.endOverdue();
      this.grantTokens();
      if (this.stopped || this.tick()) continue;
      if (!this.extensions.some(isGenerating)) {
        await sleep(GRANT_POLL_MS);
        continue;
      }
      const { deadline } = this.host;
      this.advancing = true;
      await (deadline ? deadline.time(() => this.advance()) : this.advance());
      this.advancing = false;
      const actions = this.deferred.splice(0);
      for (const action of actions) action();
      if (!this.stopped && !this.tick() && actions.length === 0) this.catchUp();
    }
    this.turning = undefined;
  }

  /** Tokens that have already come pass with no pause, up to the first tick that a strategy could react to. */
  private catchUp(): void {
    const { connection, deadline } = this.host;
    if (deadline || this.extensions.some(({ grant, order }) => !grant || order.watch)) return;
    while (!this.stopped && connection.advanceAtOnce?.()) if (this.stopped || this.tick()) return;
  }

  /** True if it made a token. */
  private async advance(): Promise<boolean> {
    const { ledger } = this.host.account.limits;
    const { spent } = ledger;
    const { connection, deadline } = this.host;
    // A silent server must not keep the run past its time limit.
    const alarm = deadline && connection.wake && setTimeout(() => connection.wake?.(), DEADLINE_POLL_MS);
    await connection.advance();
    clearTimeout(alarm);
    return ledger.spent > spent;
  }

  private endOverdue(): void {
    const { deadline } = this.host;
    if (!deadline) return;
    const allowed = { reasoning: deadline.allows(false), answer: deadline.allows(true) };
    for (const extension of this.extensions) {
      if (extension.finish || (extension.order.forAnswer ? allowed.answer : allowed.reasoning)) continue;
      if (extension.grant) this.halt(extension, "time-limit");
      else Object.assign(extension, { grant: NO_GRANT, startTick: this.now, finish: "time-limit" });
      this.timedOut.add(extension.order.branch);
    }
  }

  /** Moves to the earliest tick at which anything can still happen; true when something did. */
  private tick(): boolean {
    let slowest = Number.POSITIVE_INFINITY;
    let firstEvent = Number.POSITIVE_INFINITY;
    for (const extension of this.extensions) {
      if (extension.grant) slowest = Math.min(slowest, tickOf(extension));
      if (extension.grant && extension.finish) firstEvent = Math.min(firstEvent, tickOf(extension));
    }
    if (slowest === Number.POSITIVE_INFINITY) return false;
    for (const alarm of this.alarms) firstEvent = Math.min(firstEvent, alarm.tick);
    this.now = Math.max(this.now, Math.min(slowest, firstEvent));
    if (firstEvent > this.now) return false;
    const ended = this.extensions.filter((each) => each.grant && each.finish && tickOf(each) <= this.now);
    this.announce(ended);
    const due = [...this.alarms].filter((alarm) => alarm.tick <= this.now);
    for (const alarm of due) {
      this.alarms.delete(alarm);
      alarm.ring();
    }
    return true;
  }

  private announce(ended: Extension[]): void {
    if (ended.length > 0) this.extensions = this.extensions.filter((extension) => !ended.includes(extension));
    for (const { order, textLength, tokens, finish = "released", stopString, toolCalls } of ended) {
      this.host.emit({ type: "segment", branch: order.branch, finish, tokens: tokens.length });
      order.done({ text: textOfAll(tokens).slice(0, textLength), tokens, finish, stopString, toolCalls });
    }
  }

  /** Forced answers go first, and then the samples that have come furthest, so that what is paid for gets finished. */
  private grantTokens(): void {
    const waiting = this.extensions.filter((extension) => extension.grant === undefined);
    if (waiting.length === 0) return;
    waiting.sort(
      ({ order: a }, { order: b }) =>
        Number(b.forAnswer) - Number(a.forAnswer) || b.request.position - a.request.position,
    );
    let reserved = this.extensions.reduce((sum, other) => sum + (isGenerating(other) ? other.order.reserve : 0), 0);
    for (const extension of waiting) {
      reserved += extension.order.reserve;
      const grant = this.host.account.grant(askOf(extension.order, reserved));
      if (grant === "wait") return;
      Object.assign(extension, { grant, startTick: this.now });
      this.start(extension, grant.tokens);
    }
  }

  private start(extension: Extension, maxTokens: number): void {
    const { branch, track, request } = extension.order;
    if (maxTokens === 0) {
      this.end(extension, { finish: "length" });
      // A sample that the caps never let start is not one of those left: an outage must not pass for a want of answer.
      if (request.position === 0 && request.maxTokens > 0) this.begun.delete(branch);
      this.failIfFewLeft([...this.lost.values()].at(-1));
      return;
    }
    this.calls++;
    this.host.emit({ type: "extend", branch });
    if (!this.stopped) track.generate({ ...request, maxTokens }, this.listenerFor(extension));
  }

  private listenerFor(extension: Extension): GenerateListener {
    const { account, emit } = this.host;
    const { branch, watch } = extension.order;
    return {
      token: (text, signals, id, extras) => {
        const made = pushToken(extension.tokens, text, signals, id, extras);
        account.charge(extension.grant as Grant);
        emit({ type: "token", branch, text, generatedTokens: account.limits.ledger.spent });
        if (!watch) return;
        this.betweenAdvances(() => {
          const finish = watch(made);
          if (finish && isGenerating(extension)) this.halt(extension, finish);
        });
      },
      end: (ending) => this.end(extension, ending),
      restart: (unseen) => this.restart(extension, unseen),
      lose: (error, unseen = 0) => {
        this.close(extension, "failed", unseen);
        this.lost.set(branch, error);
        this.failIfFewLeft(error);
      },
    };
  }

  private failIfFewLeft(error: unknown): void {
    if (2 * this.lost.size > this.begun.size) this.host.fail(error);
  }

  private end(extension: Extension, ending: Ending): void {
    const { order, tokens } = extension;
    const grant = extension.grant as Grant;
    const uncounted = (ending.tokens ?? tokens.length) - tokens.length;
    if (uncounted !== 0) recount(tokens, tokens.length + uncounted);
    extension.textLength = ending.textLength;
    extension.toolCalls = ending.toolCalls;
    if (ending.finish === "stop") extension.stopString = ending.stopString;
    const capped =
      ending.finish === "length" && grant.tokens < order.request.maxTokens && tokens.length >= grant.tokens;
    if (capped && !extension.finish) this.limited.add(order.branch);
    this.costLimited ||= capped && grant.byCost;
    this.close(extension, capped ? "token-limit" : ending.finish, uncounted);
  }

  /** A second try needs a grant of its own, as large as the first. */
  private restart(extension: Extension, unseen: number): boolean {
    const { order, tokens } = extension;
    const first = extension.grant as Grant;
    this.settle(extension, unseen);
    // A watcher has seen the discarded tokens, and cannot forget them.
    if (order.watch && tokens.length > 0) return false;
    const grant = this.host.account.grant({ ...askOf(order, 0), tokens: first.tokens });
    if (grant === "wait") return false;
    Object.assign(extension, { grant, settled: false });
    if (grant.tokens < first.tokens) return false;
    Object.assign(extension, { tokens: [], startTick: this.now });
    this.calls++;
    this.host.emit({ type: "restart", branch: order.branch });
    return true;
  }

  private halt(extension: Extension, finish: Finish): void {
    this.close(extension, finish, extension.order.track.halt());
  }

  private close(extension: Extension, finish: Finish, unseen: number): void {
    extension.finish ??= finish;
    this.settle(extension, unseen);
  }

  private settle(extension: Extension, unseen: number): void {
    if (extension.settled) return;
    extension.settled = true;
    this.host.account.charge(extension.grant as Grant, unseen);
    this.host.account.settle(extension.grant as Grant);
  }
}
