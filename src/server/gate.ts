import { ApiError } from "./api-error.js";

const MOST_RETRY_SECONDS = 60;

/** Lets some requests work and some wait, in order of arrival, and turns the rest away. */
export class Gate {
  working = 0;
  private readonly waiters = new Set<() => void>();
  /** A moving mean of the time for which a request holds its place. */
  private meanSeconds = 0;

  constructor(
    private readonly mostWorking: number,
    private readonly mostWaiting: number,
  ) {}

  get waiting(): number {
    return this.waiters.size;
  }

  async through<Value>(signal: AbortSignal, work: () => Promise<Value>): Promise<Value> {
    signal.throwIfAborted();
    if (this.working < this.mostWorking) this.working++;
    else await this.wait(signal);
    const started = performance.now();
    try {
      signal.throwIfAborted();
      return await work();
    } finally {
      this.meanSeconds += ((performance.now() - started) / 1000 - this.meanSeconds) / 8;
      // The place is handed on, never freed and retaken, so a newcomer cannot jump the queue.
      const [next] = this.waiters;
      if (next) next();
      else this.working--;
    }
  }

  private wait(signal: AbortSignal): Promise<void> {
    if (this.waiting >= this.mostWaiting) throw this.full();
    return new Promise((resolve, reject) => {
      const admit = (): void => {
        this.waiters.delete(admit);
        signal.removeEventListener("abort", leave);
        resolve();
      };
      const leave = (): void => {
        this.waiters.delete(admit);
        reject(signal.reason);
      };
      this.waiters.add(admit);
      signal.addEventListener("abort", leave, { once: true });
    });
  }

  private full(): ApiError {
    const untilEmpty = (this.meanSeconds * (this.waiting + 1)) / this.mostWorking;
    const seconds = Math.min(MOST_RETRY_SECONDS, Math.max(1, Math.ceil(untilEmpty)));
    const message = `The server is full, with ${this.working} at work and ${this.waiting} waiting. Try again in ${seconds} s.`;
    return new ApiError(429, "queue_full", message, null, { "retry-after": String(seconds) });
  }
}
