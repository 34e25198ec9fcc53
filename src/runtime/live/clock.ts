/**
 * Time counted in tokens. Running extends advance one token a tick, and their ends are announced in tick order
 * with ties in launch order, however the model happens to schedule them.
 */
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { Connection } from "../model.js";
import { textOfAll } from "../text/token.js";
import { Dispatcher, type DispatcherHost } from "./dispatcher.js";
import { type Generated, type Generation, type GenerationOrder, isGenerating, tickOf } from "./generation.js";

export type { Generated, Generation, GenerationOrder } from "./generation.js";

/** How often a request asks again while other questions, or a judge, hold what it needs. */
export const GRANT_POLL_MS = 5;
const DEADLINE_POLL_MS = 25;

interface Alarm {
  tick: number;
  ring(): void;
}

export interface ClockHost extends DispatcherHost {
  connection: Connection;
}

export class Clock {
  now = 0;
  /** In launch order, until announced. */
  private extensions: Generation[] = [];
  private readonly alarms = new Set<Alarm>();
  private readonly deferred: (() => void)[] = [];
  private turning: Promise<void> | undefined;
  private advancing = false;
  private preparing: Promise<unknown> | undefined;
  private readonly dispatcher: Dispatcher;

  constructor(private readonly host: ClockHost) {
    this.dispatcher = new Dispatcher(host, this);
  }

  get calls(): number {
    return this.dispatcher.calls;
  }

  get costLimited(): boolean {
    return this.dispatcher.costLimited;
  }

  set costLimited(isLimited: boolean) {
    this.dispatcher.costLimited = isLimited;
  }

  get limited(): Set<number> {
    return this.dispatcher.limited;
  }

  get timedOut(): Set<number> {
    return this.dispatcher.timedOut;
  }

  private get stopped(): boolean {
    return this.dispatcher.stopped;
  }

  get busy(): boolean {
    return this.extensions.some((extension) => !extension.cancelled);
  }

  launch(order: GenerationOrder): Generation {
    const extension: Generation = { order, tokens: [], startTick: this.now };
    this.extensions.push(extension);
    this.dispatcher.begin(order.branch);
    this.turning ??= this.turn().catch(this.host.fail);
    if (this.advancing) this.host.connection.wake?.();
    return extension;
  }

  /** The extension is charged for what it has made, a token that is in flight included. */
  cancel(extension: Generation): void {
    extension.cancelled = true;
    if (this.advancing) this.host.connection.wake?.();
    this.betweenAdvances(() => {
      if (!this.extensions.includes(extension)) return;
      if (isGenerating(extension)) this.dispatcher.halt(extension, "released");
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
    this.dispatcher.stop(this.extensions);
  }

  private async turn(): Promise<void> {
    // Each pause lets the strategy react to the last tick before another token is made.
    for (await nextTurn(); this.extensions.length > 0 && !this.stopped; await nextTurn()) {
      if (this.preparing) {
        await this.preparing;
        this.preparing = undefined;
        if (this.stopped || this.tick()) continue;
      }
      this.dispatcher.endOverdue(this.extensions);
      this.dispatcher.grantTokens(this.extensions);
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
    if (this.prepare(ended)) return true;
    this.announce(ended);
    const due = [...this.alarms].filter((alarm) => alarm.tick <= this.now);
    for (const alarm of due) {
      this.alarms.delete(alarm);
      alarm.ring();
    }
    return true;
  }

  /** True if their ends must wait to be announced. */
  private prepare(ended: Generation[]): boolean {
    const fresh = ended.filter(({ order, prepared }) => order.prepare && !prepared);
    if (fresh.length === 0) return false;
    for (const extension of fresh) extension.prepared = true;
    this.preparing = Promise.all(fresh.map((each) => each.order.prepare?.(generatedBy(each)))).catch(this.host.fail);
    return true;
  }

  private announce(ended: Generation[]): void {
    if (ended.length > 0) this.extensions = this.extensions.filter((extension) => !ended.includes(extension));
    for (const extension of ended) {
      const { order, tokens, finish = "released" } = extension;
      this.host.emit({ type: "segment", branch: order.branch, finish, tokens: tokens.length });
      order.done(generatedBy(extension));
    }
  }
}

function generatedBy({
  textLength,
  tokens,
  finish = "released",
  stopString,
  toolCalls,
  metadata,
}: Generation): Generated {
  return { text: textOfAll(tokens).slice(0, textLength), tokens, finish, stopString, toolCalls, metadata };
}
