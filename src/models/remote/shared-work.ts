/** Work that is done once for all who ask. It is dropped when they have all left, and done again if it failed. */
export class SharedWork<Value> {
  private result: Promise<Value> | undefined;
  private running: { done: Promise<Value>; stop: AbortController; waiting: number } | undefined;

  constructor(private readonly work: (signal: AbortSignal) => Promise<Value>) {}

  get(signal?: AbortSignal): Promise<Value> {
    if (signal?.aborted) return Promise.reject(signal.reason);
    if (this.result) return this.result;
    const running = this.running ?? this.start();
    running.waiting++;
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        reject(signal?.reason);
        if (--running.waiting > 0) return;
        if (this.running === running) this.running = undefined;
        running.stop.abort();
      };
      signal?.addEventListener("abort", leave);
      running.done.then(resolve, reject).finally(() => signal?.removeEventListener("abort", leave));
    });
  }

  private start(): NonNullable<SharedWork<Value>["running"]> {
    const stop = new AbortController();
    const done = this.work(stop.signal)
      .then((value) => {
        if (!stop.signal.aborted) this.result = Promise.resolve(value);
        return value;
      })
      .finally(() => {
        if (this.running?.stop === stop) this.running = undefined;
      });
    this.running = { done, stop, waiting: 0 };
    return this.running;
  }
}
