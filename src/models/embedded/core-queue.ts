/** ggml's threads spin while they wait for each other, so engines that would share a core take turns instead. */
import { Queue } from "../../support/queue.js";
import { usableCores } from "./cores.js";

export class CoreQueue {
  private used = 0;
  /** The threads of each waiting job, in the queue's order. */
  private readonly wanted: number[] = [];
  private readonly queue = new Queue((running) => running === 0 || this.used + (this.wanted[0] ?? 0) <= this.cores);

  constructor(private readonly cores: number) {}

  /** Starts `job` when that many cores are free, in order of arrival. */
  run<Value>(threads: number, job: () => Promise<Value>): Promise<Value> {
    this.wanted.push(threads);
    return this.queue.run(async () => {
      this.wanted.shift();
      this.used += threads;
      try {
        return await job();
      } finally {
        this.used -= threads;
      }
    });
  }
}

let shared: CoreQueue | undefined;

/** The queue that all engines of this process share. */
export function coreQueue(): CoreQueue {
  shared ??= new CoreQueue(usableCores());
  return shared;
}
