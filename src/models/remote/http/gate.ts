/** Bounds the requests in flight to one server, and holds them all back when it asks for a pause. */
export class RequestQueue {
  /** Second tries go first, so that a question that has begun is not starved by new ones. */
  private readonly urgent = new Set<() => void>();
  private readonly usual = new Set<() => void>();
  private running = 0;
  private pausedUntil = 0;
  private timer: NodeJS.Timeout | undefined;
  private admitting = false;

  constructor(private readonly most: number) {}

  /** Calls `start` when its turn comes, perhaps at once. Whatever has started must `leave`. */
  enter(start: () => void, urgent: boolean): void {
    (urgent ? this.urgent : this.usual).add(start);
    this.admit();
  }

  withdraw(start: () => void): void {
    this.urgent.delete(start);
    this.usual.delete(start);
    if (this.urgent.size + this.usual.size > 0) return;
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  leave(): void {
    this.running--;
    // Siblings are cancelled one by one: the place of the first must not start the second.
    if (this.urgent.size + this.usual.size > 0) queueMicrotask(() => this.admit());
  }

  pause(ms: number): void {
    this.pausedUntil = Math.max(this.pausedUntil, performance.now() + ms);
  }

  private admit(): void {
    if (this.admitting || this.timer) return;
    this.admitting = true;
    while (this.running < this.most) {
      const queue = this.urgent.size > 0 ? this.urgent : this.usual;
      const [start] = queue;
      if (!start || this.waitsOutPause()) break;
      queue.delete(start);
      this.running++;
      start();
    }
    this.admitting = false;
  }

  private waitsOutPause(): boolean {
    const left = this.pausedUntil - performance.now();
    if (left <= 0) return false;
    this.timer = setTimeout(() => {
      this.timer = undefined;
      this.admit();
    }, Math.ceil(left));
    return true;
  }
}
