/** ggml's threads spin while they wait for each other, so engines that would share a core take turns instead. */
import { usableCores } from "./cores.js";

export class CoreTurns {
  private used = 0;
  private readonly waiting: { threads: number; start(): void }[] = [];

  constructor(private readonly cores: number) {}

  /** Starts `work` when that many cores are free, in order of arrival. */
  async run<Value>(threads: number, work: () => Promise<Value>): Promise<Value> {
    await new Promise<void>((start) => {
      this.waiting.push({ threads, start });
      this.admit();
    });
    try {
      return await work();
    } finally {
      this.used -= threads;
      this.admit();
    }
  }

  private admit(): void {
    for (let [next] = this.waiting; next; [next] = this.waiting) {
      if (this.used > 0 && this.used + next.threads > this.cores) return;
      this.used += next.threads;
      this.waiting.shift();
      next.start();
    }
  }
}

let shared: CoreTurns | undefined;

/** Those of all this process's engines. */
export function coreTurns(): CoreTurns {
  shared ??= new CoreTurns(usableCores());
  return shared;
}
