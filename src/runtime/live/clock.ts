/**
 * Time counted in tokens. Running extends advance one token a tick, and their ends are announced in tick order
 * with ties in launch order, however the models happen to schedule them. All the models of a run share one clock.
 */

import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { Connection } from "../model.js";
import { textOfAll } from "../text/token.js";
import { Dispatcher, type DispatcherHost } from "./dispatcher.js";
import { type Generated, type Generation, type GenerationOrder, isGenerating, tickOf } from "./generation.js";

/** How often a request asks again while other questions, or a judge, hold what it needs. */
export const GRANT_POLL_MS = 5;
const DEADLINE_POLL_MS = 25;

interface Alarm {
  tick: number;
  ring(): void;
}

export class Clock {
  now = 0;
  /** In launch order, until announced. */
  private generations: Generation[] = [];
  private readonly alarms = new Set<Alarm>();
  private readonly deferred: (() => void)[] = [];
  private turning: Promise<void> | undefined;
  /** The connections that are making a token now. */
  private advancing: Connection[] | undefined;
  private preparing: Promise<unknown> | undefined;
  readonly dispatcher: Dispatcher;

  constructor(private readonly host: DispatcherHost) {
    this.dispatcher = new Dispatcher(host, this);
  }

  private get stopped(): boolean {
    return this.dispatcher.stopped;
  }

  get busy(): boolean {
    return this.generations.some((generation) => !generation.cancelled);
  }

  launch(order: GenerationOrder): Generation {
    const generation: Generation = { order, tokens: [], startTick: this.now };
    this.generations.push(generation);
    this.dispatcher.begin(order.branch);
    this.turning ??= this.turn().catch(this.host.fail);
    this.wake();
    return generation;
  }

  /** The generation is charged for what it has made, a token that is in flight included. */
  cancel(generation: Generation): void {
    generation.cancelled = true;
    this.wake();
    this.betweenAdvances(() => {
      if (!this.generations.includes(generation)) return;
      if (isGenerating(generation)) this.dispatcher.halt(generation, "released");
      generation.finish = "released";
      this.announce([generation]);
    });
  }

  /** The branch goes on from where it was held back, so it has lost nothing yet. */
  resume(branch: number): void {
    this.dispatcher.limited.delete(branch);
    this.dispatcher.timedOut.delete(branch);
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
    this.dispatcher.stop(this.generations);
  }

  private async turn(): Promise<void> {
    // Each pause lets the strategy react to the last tick before another token is made.
    for (await nextTurn(); this.generations.length > 0 && !this.stopped; await nextTurn()) {
      if (this.preparing) {
        await this.preparing;
        this.preparing = undefined;
        if (this.stopped || this.tick()) continue;
      }
      this.dispatcher.endOverdue(this.generations);
      this.dispatcher.grantTokens(this.generations);
      if (this.stopped || this.tick()) continue;
      const connections = this.generatingConnections();
      if (connections.length === 0) {
        await sleep(GRANT_POLL_MS);
        continue;
      }
      const { deadline } = this.host;
      this.advancing = connections;
      await (deadline ? deadline.time(() => this.advance(connections)) : this.advance(connections));
      this.advancing = undefined;
      const actions = this.deferred.splice(0);
      for (const action of actions) action();
      if (this.stopped || this.tick() || actions.length > 0) continue;
      // Beside another model it would run ahead of the clock.
      if (connections.length === 1) this.catchUp(connections[0] as Connection);
    }
    this.turning = undefined;
  }

  private generatingConnections(): Connection[] {
    const connections = new Set<Connection>();
    for (const generation of this.generations) {
      if (isGenerating(generation)) connections.add(generation.order.model.connection);
    }
    return [...connections];
  }

  /** Ends the wait for a server's next token. */
  private wake(): void {
    for (const connection of this.advancing ?? []) connection.wake?.();
  }

  /** Tokens that have already come pass with no pause, up to the first tick that a strategy could react to. */
  private catchUp(connection: Connection): void {
    if (this.host.deadline || this.generations.some(({ grant, order }) => !grant || order.watch)) return;
    while (!this.stopped && connection.advanceAtOnce?.()) if (this.stopped || this.tick()) return;
  }

  /** True if it made a token. */
  private async advance(connections: readonly Connection[]): Promise<boolean> {
    const { ledger, deadline } = this.host;
    const { spent } = ledger;
    // A silent server must not keep the run past its time limit.
    const alarm = deadline && setTimeout(() => this.wake(), DEADLINE_POLL_MS);
    await Promise.all(connections.map((connection) => connection.advance())).finally(() => clearTimeout(alarm));
    return ledger.spent > spent;
  }

  /** Moves to the earliest tick at which anything can still happen; true when something did. */
  private tick(): boolean {
    let slowest = Number.POSITIVE_INFINITY;
    let firstEvent = Number.POSITIVE_INFINITY;
    for (const generation of this.generations) {
      if (generation.grant) slowest = Math.min(slowest, tickOf(generation));
      if (generation.grant && generation.finish) firstEvent = Math.min(firstEvent, tickOf(generation));
    }
    if (slowest === Number.POSITIVE_INFINITY) return false;
    for (const alarm of this.alarms) firstEvent = Math.min(firstEvent, alarm.tick);
    this.now = Math.max(this.now, Math.min(slowest, firstEvent));
    if (firstEvent > this.now) return false;
    const ended = this.generations.filter((each) => each.grant && each.finish && tickOf(each) <= this.now);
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
    for (const generation of fresh) generation.prepared = true;
    this.preparing = Promise.all(fresh.map((each) => each.order.prepare?.(generatedBy(each)))).catch(this.host.fail);
    return true;
  }

  private announce(ended: Generation[]): void {
    if (ended.length > 0) this.generations = this.generations.filter((generation) => !ended.includes(generation));
    for (const generation of ended) {
      const { order, tokens, finish = "released" } = generation;
      this.host.emit({ type: "segment", branch: order.branch, finish, tokens: tokens.length });
      order.done(generatedBy(generation));
    }
  }
}

function generatedBy(generation: Generation): Generated {
  const { textLength, tokens, finish = "released", stopString, toolCalls, metadata } = generation;
  return { text: textOfAll(tokens).slice(0, textLength), tokens, finish, stopString, toolCalls, metadata };
}
