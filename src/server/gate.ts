import { Slots } from "../support/slots.js";
import { ApiError } from "./api-error.js";

const MAX_RETRY_SECONDS = 60;

/** Lets some requests work and some wait, in order of arrival, and turns the rest away. */
export class AdmissionQueue extends Slots {
  /** A moving mean of the time for which a request holds its place. */
  private meanSeconds = 0;

  constructor(
    mostWorking: number,
    private readonly mostWaiting: number,
  ) {
    super(mostWorking);
  }

  async through<Value>(signal: AbortSignal, work: () => Promise<Value>): Promise<Value> {
    signal.throwIfAborted();
    if (this.working >= this.count && this.waiting >= this.mostWaiting) throw this.full();
    return this.run(async () => {
      const started = performance.now();
      try {
        signal.throwIfAborted();
        return await work();
      } finally {
        this.meanSeconds += ((performance.now() - started) / 1000 - this.meanSeconds) / 8;
      }
    }, signal);
  }

  private full(): ApiError {
    const untilEmpty = (this.meanSeconds * (this.waiting + 1)) / this.count;
    const seconds = Math.min(MAX_RETRY_SECONDS, Math.max(1, Math.ceil(untilEmpty)));
    const message = `The server is full, with ${this.working} at work and ${this.waiting} waiting. Try again in ${seconds} s.`;
    return new ApiError(429, "queue_full", message, null, { "retry-after": String(seconds) });
  }
}
