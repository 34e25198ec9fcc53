/**
 * Time counted in tokens. Running extends advance one token a tick, and their ends are announced in tick order
 * with ties in launch order, however the model happens to schedule them.
 */
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Finish } from "./branch.js";
import type { Deadline } from "./deadline.js";
import type { ProgressEvent } from "./events.js";
import type { Ledger } from "./ledger.js";
import type { Connection, Ending, GenerateRequest, TokenSignals, Track } from "./model.js";

export interface Token {
  text: string;
  signals: TokenSignals;
  id: number | undefined;
}

export interface Generated {
  text: string;
  tokens: Token[];
  finish: Finish;
  stopString?: string | undefined;
}

export interface Order {
  branch: number;
  track: Track;
  request: GenerateRequest;
  /** May spend the allowance that is kept for an answer. */
  forAnswer: boolean;
  /** What its answer may need after it, where it stops short of the limit for one sample. */
  reserve: number;
  /** Sees each token, and may end the extend after it. */
  watch: ((token: Token) => Finish | undefined) | undefined;
  done(generated: Generated): void;
}

export interface Extension extends Omit<Generated, "finish"> {
  order: Order;
  /** Undefined while it waits for tokens. */
  grant?: number;
  startTick: number;
  finish?: Finish;
  cancelled?: boolean;
}

interface Alarm {
  tick: number;
  ring(): void;
}

const tickOf = (extension: Extension): number => extension.startTick + extension.tokens.length;
const isGenerating = (extension: Extension): boolean => extension.grant !== undefined && !extension.finish;

export class Clock {
  now = 0;
  calls = 0;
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

  constructor(
    private readonly connection: Connection,
    private readonly ledger: Ledger,
    private readonly emit: (event: ProgressEvent) => void,
    private readonly fail: (error: unknown) => void,
    private readonly deadline?: Deadline,
  ) {}

  get busy(): boolean {
    return this.extensions.some((extension) => !extension.cancelled);
  }

  launch(order: Order): Extension {
    const extension: Extension = { order, text: "", tokens: [], startTick: this.now };
    this.extensions.push(extension);
    this.turning ??= this.turn().catch(this.fail);
    return extension;
  }

  /** The extension is charged for what it has made, a token that is in flight included. */
  cancel(extension: Extension): void {
    extension.cancelled = true;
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

  stop(): void {
    this.stopped = true;
  }

  private async turn(): Promise<void> {
    // Each pause lets the strategy react to the last tick before another token is made.
    for (await nextTurn(); this.extensions.length > 0 && !this.stopped; await nextTurn()) {
      this.endOverdue();
      this.grantTokens();
      if (this.stopped || this.tick()) continue;
      this.advancing = true;
      await (this.deadline ? this.deadline.time(() => this.advance()) : this.advance());
      this.advancing = false;
      for (const action of this.deferred.splice(0)) action();
      if (!this.stopped) this.tick();
    }
    this.turning = undefined;
  }

  /** True if it made a token. */
  private async advance(): Promise<boolean> {
    const { spent } = this.ledger;
    await this.connection.advance();
    return this.ledger.spent > spent;
  }

  private endOverdue(): void {
    const { deadline } = this;
    if (!deadline) return;
    const allowed = { reasoning: deadline.allows(false), answer: deadline.allows(true) };
    for (const extension of this.extensions) {
      if (extension.finish || (extension.order.forAnswer ? allowed.answer : allowed.reasoning)) continue;
      if (extension.grant === undefined) Object.assign(extension, { grant: 0, startTick: this.now });
      this.halt(extension, "time-limit");
      this.timedOut.add(extension.order.branch);
    }
  }

  /** Moves to the earliest tick at which anything can still happen; true when something did. */
  private tick(): boolean {
    const started = this.extensions.filter((extension) => extension.grant !== undefined);
    if (started.length === 0) return false;
    const earliest = (tick: number, other: number): number => Math.min(tick, other);
    const ticks = [...started.map(tickOf), ...[...this.alarms].map((alarm) => alarm.tick)];
    this.now = Math.max(this.now, ticks.reduce(earliest));
    const ended = started.filter((extension) => extension.finish && tickOf(extension) <= this.now);
    this.announce(ended);
    const due = [...this.alarms].filter((alarm) => alarm.tick <= this.now);
    for (const alarm of due) {
      this.alarms.delete(alarm);
      alarm.ring();
    }
    return ended.length + due.length > 0;
  }

  private announce(ended: Extension[]): void {
    if (ended.length > 0) this.extensions = this.extensions.filter((extension) => !ended.includes(extension));
    for (const { order, text, tokens, finish = "released", stopString } of ended) {
      this.emit({ type: "segment", branch: order.branch, finish, tokens: tokens.length });
      order.done({ text, tokens, finish, stopString });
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
      const { request, forAnswer, reserve } = extension.order;
      reserved += reserve;
      const grant = this.ledger.grant(request.maxTokens, forAnswer, forAnswer ? 0 : reserved);
      if (grant === "wait") return;
      this.start(extension, grant);
    }
  }

  private start(extension: Extension, grant: number): void {
    const { branch, track, request, watch } = extension.order;
    Object.assign(extension, { grant, startTick: this.now });
    const end = (ending: Ending): void => {
      if (ending.finish === "stop") {
        extension.text = extension.text.slice(0, ending.textLength);
        extension.stopString = ending.stopString;
      }
      const capped = ending.finish === "length" && grant < request.maxTokens && extension.tokens.length === grant;
      if (capped) this.limited.add(branch);
      this.close(extension, capped ? "token-limit" : ending.finish);
    };
    const token = (text: string, signals: TokenSignals, id?: number): void => {
      const made = { text, signals, id };
      this.ledger.charge();
      extension.text += text;
      extension.tokens.push(made);
      this.emit({ type: "token", branch, text, generatedTokens: this.ledger.spent });
      if (!watch) return;
      this.betweenAdvances(() => {
        const finish = watch(made);
        if (finish && isGenerating(extension)) this.halt(extension, finish);
      });
    };
    if (grant === 0) {
      end({ finish: "length" });
      return;
    }
    this.calls++;
    this.emit({ type: "extend", branch });
    track.generate({ ...request, maxTokens: grant }, { token, end });
  }

  private halt(extension: Extension, finish: Finish): void {
    extension.order.track.halt();
    this.close(extension, finish);
  }

  private close(extension: Extension, finish: Finish): void {
    extension.finish = finish;
    this.ledger.refund((extension.grant ?? 0) - extension.tokens.length);
  }
}
