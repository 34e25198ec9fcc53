import { setMaxListeners } from "node:events";
import TinyQueue from "tinyqueue";

interface Entry {
  /** Cleared on withdrawal, since a heap cannot remove from its middle. */
  start: (() => void) | undefined;
  rank: number;
  arrival: number;
}

/** Limits how many jobs run at once. The rest wait, lowest `rank` first and then in order of arrival. */
export class Queue {
  #running = 0;
  #arrivals = 0;
  #admitting = false;
  readonly #heap = new TinyQueue<Entry>([], (a, b) => a.rank - b.rank || a.arrival - b.arrival);
  readonly #waiting = new Map<() => void, Entry>();

  /**
   * @param limit The most jobs at once, or a test of whether one more may start.
   * @param defer Delays the next start after a job ends, so that jobs cancelled together do not start each other.
   */
  constructor(
    private readonly limit: number | ((running: number) => boolean),
    private readonly defer: (admit: () => void) => void = queueMicrotask,
  ) {}

  get running(): number {
    return this.#running;
  }

  get waiting(): number {
    return this.#waiting.size;
  }

  /** An abort rejects a waiting job at once. A running job keeps its slot until it settles. */
  run<Value>(job: () => Promise<Value>, signal?: AbortSignal, rank = 0): Promise<Value> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const abort = (): void => {
        this.withdraw(start);
        reject(signal?.reason);
      };
      const start = async (): Promise<void> => {
        signal?.removeEventListener("abort", abort);
        try {
          signal?.throwIfAborted();
          resolve(await job());
        } catch (error) {
          reject(error);
        }
        this.leave();
      };
      // One signal may serve a whole queue, which Node would report as a leak.
      if (signal) setMaxListeners(0, signal);
      signal?.addEventListener("abort", abort, { once: true });
      this.enter(start, rank);
    });
  }

  /** `run` for callers without promises. Calls `start` in its turn, perhaps at once; the job must then `leave`. */
  enter(start: () => void, rank = 0): void {
    const entry = { start, rank, arrival: this.#arrivals++ };
    this.#waiting.set(start, entry);
    this.#heap.push(entry);
    this.admit();
  }

  /** Removes a job that has not started. */
  withdraw(start: () => void): void {
    const entry = this.#waiting.get(start);
    if (entry) entry.start = undefined;
    this.#waiting.delete(start);
  }

  leave(): void {
    this.#running--;
    if (this.#heap.length > 0) this.defer(this.admit);
  }

  /** Starts the jobs that fit. Call it when a `limit` function changes its answer though no job ended. */
  readonly admit = (): void => {
    if (this.#admitting) return;
    this.#admitting = true;
    const { limit } = this;
    try {
      while (this.#heap.length > 0 && (typeof limit === "number" ? this.#running < limit : limit(this.#running))) {
        const start = this.#heap.pop()?.start;
        if (!start) continue;
        this.#waiting.delete(start);
        this.#running++;
        start();
      }
    } finally {
      this.#admitting = false;
    }
  };
}
