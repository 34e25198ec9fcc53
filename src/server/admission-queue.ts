import { Queue } from "../support/queue.js";
import { ApiError } from "./api-error.js";

const MAX_RETRY_SECONDS = 60;

/** A queue of bounded length: a request that finds it full gets a 429, with an estimate of when to try again. */
export class AdmissionQueue extends Queue {
  /** A moving mean of how long a request runs. */
  private meanSeconds = 0;

  constructor(
    private readonly maxRunning: number,
    private readonly maxWaiting: number,
  ) {
    super(maxRunning);
  }

  override async run<Value>(job: () => Promise<Value>, signal?: AbortSignal): Promise<Value> {
    signal?.throwIfAborted();
    if (this.running + this.waiting >= this.maxRunning + this.maxWaiting) throw this.full();
    return super.run(async () => {
      const started = performance.now();
      try {
        return await job();
      } finally {
        this.meanSeconds += ((performance.now() - started) / 1000 - this.meanSeconds) / 8;
      }
    }, signal);
  }

  private full(): ApiError {
    const untilEmpty = (this.meanSeconds * (this.waiting + 1)) / this.maxRunning;
    const seconds = Math.min(MAX_RETRY_SECONDS, Math.max(1, Math.ceil(untilEmpty)));
    const message = `The server is full, with ${this.running} at work and ${this.waiting} waiting. Try again in ${seconds} s.`;
    return new ApiError(429, "queue_full", message, null, { "retry-after": String(seconds) });
  }
}
