import { Queue } from "../../../support/queue.js";

/** Limits the requests in flight to one server, and holds them all back when it asks for a pause. */
export class RequestQueue extends Queue {
  private pausedUntil = 0;
  /** Set only while a request waits, so that a pause alone does not keep the process alive. */
  private timer: NodeJS.Timeout | undefined;

  constructor(maxRequests: number) {
    super((running) => running < maxRequests && !this.waitsOutPause());
  }

  pause(ms: number): void {
    this.pausedUntil = Math.max(this.pausedUntil, performance.now() + ms);
  }

  override withdraw(start: () => void): void {
    super.withdraw(start);
    if (this.waiting === 0) clearTimeout(this.timer);
  }

  private waitsOutPause(): boolean {
    const left = this.pausedUntil - performance.now();
    clearTimeout(this.timer);
    if (left > 0 && this.waiting > 0) this.timer = setTimeout(this.admit, Math.ceil(left));
    return left > 0;
  }
}
