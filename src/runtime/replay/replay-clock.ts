/** The token clock of a replayed run. It jumps from one ending to the next instead of ticking, which makes long traces quick. */

import TinyQueue from "tinyqueue";
import type { Branch } from "../branch.js";

/** An extend that is under way. Its end is known from the start, but the strategy learns it only at that tick. */
export interface ReplayedExtend {
  branch: Branch;
  tick: number;
  /** Breaks ties. */
  order: number;
  isOver: boolean;
  end(isCancelled: boolean): void;
}

interface Waiter {
  tick: number;
  resolve(branch: Branch | undefined): void;
}

export class ReplayClock {
  now = 0;
  private readonly queue = new TinyQueue<ReplayedExtend>([], (a, b) => a.tick - b.tick || a.order - b.order);
  /** Ended extends that `next()` has not reported yet, oldest first. */
  private readonly ended = new Set<Branch>();
  private waiters: Waiter[] = [];
  private readonly alarms = new Set<{ tick: number; act(): void }>();
  private running = 0;
  private launched = 0;
  private scheduled = false;

  launch(branch: Branch, tokens: number, end: ReplayedExtend["end"]): ReplayedExtend {
    const extend = { branch, tick: this.now + tokens, order: this.launched++, isOver: false, end };
    this.ended.delete(branch);
    this.running++;
    this.queue.push(extend);
    this.schedule();
    return extend;
  }

  release(branch: Branch, running: ReplayedExtend | undefined): void {
    this.ended.delete(branch);
    if (running) this.end(running, true);
  }

  next(within = Number.POSITIVE_INFINITY): Promise<Branch | undefined> {
    return new Promise((resolve) => {
      this.waiters.push({ tick: this.now + Math.ceil(within), resolve });
      this.wakeWaiters();
    });
  }

  after(ticks: number, act: () => void): () => void {
    const alarm = { tick: this.now + Math.ceil(ticks), act };
    this.alarms.add(alarm);
    return () => void this.alarms.delete(alarm);
  }

  private end(extend: ReplayedExtend, isCancelled: boolean): void {
    extend.isOver = true;
    this.running--;
    extend.end(isCancelled);
  }

  private wakeWaiters(): void {
    this.waiters = this.waiters.filter(({ tick, resolve }) => {
      const [branch] = this.ended;
      if (!branch && this.running > 0 && tick > this.now) return true;
      if (branch) this.ended.delete(branch);
      resolve(branch);
      return false;
    });
  }

  /** A `nextTick` that is asked for from a microtask runs after all microtasks, so the strategy has reacted by then. */
  private schedule(): void {
    if (this.scheduled) return;
    this.scheduled = true;
    void Promise.resolve().then(this.afterMicrotasks);
  }

  private readonly afterMicrotasks = (): void => process.nextTick(this.jump);

  private readonly jump = (): void => {
    const { queue } = this;
    this.scheduled = false;
    while (queue.peek()?.isOver) queue.pop();
    const first = queue.peek();
    if (first) {
      this.now = this.waiters.reduce((tick, other) => Math.min(tick, other.tick), first.tick);
      for (const { tick } of this.alarms) this.now = Math.min(this.now, tick);
    }
    for (let extend = first; extend?.tick === this.now; extend = queue.peek()) {
      queue.pop();
      if (extend.isOver) continue;
      this.end(extend, false);
      this.ended.add(extend.branch);
    }
    for (const alarm of this.alarms) if (alarm.tick <= this.now && this.alarms.delete(alarm)) alarm.act();
    if (this.waiters.length > 0) this.wakeWaiters();
    if (queue.length > 0) this.schedule();
  };
}
