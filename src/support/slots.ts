import { setMaxListeners } from "node:events";

/** Runs a bounded number of jobs at once, the rest in order of arrival. */
export class Slots {
  #working = 0;
  readonly #waiting = new Set<() => void>();

  constructor(readonly count: number) {}

  get working(): number {
    return this.#working;
  }

  get waiting(): number {
    return this.#waiting.size;
  }

  async run<T>(job: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    signal?.throwIfAborted();
    // One signal may serve a whole queue, which Node would report as a leak.
    if (signal) setMaxListeners(0, signal);
    if (this.#working < this.count) this.#working++;
    else await this.#turn(signal);
    try {
      return await job();
    } finally {
      // The slot is handed on, never freed and retaken, so a newcomer cannot jump the queue.
      const [next] = this.#waiting;
      if (next) next();
      else this.#working--;
    }
  }

  #turn(signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        this.#waiting.delete(start);
        reject(signal?.reason);
      };
      const start = (): void => {
        this.#waiting.delete(start);
        signal?.removeEventListener("abort", leave);
        resolve();
      };
      this.#waiting.add(start);
      signal?.addEventListener("abort", leave, { once: true });
    });
  }
}
