import { BATCH_SAMPLES, MIN_AT_ONCE } from "./concurrently.js";

/** Lets runs of any width at a model until they fill a batch. The earliest question goes first, so that it gets done. */
export class SampleQueue {
  private readonly waiting: { rank: number; width: number; enter(): void }[] = [];
  private runs = 0;
  private samples = 0;

  async pass<Value>(rank: number, width: number, work: () => Promise<Value>): Promise<Value> {
    await new Promise<void>((enter) => {
      this.waiting.push({ rank, width, enter });
      this.waiting.sort((a, b) => a.rank - b.rank);
      this.admit();
    });
    try {
      return await work();
    } finally {
      this.runs--;
      this.samples -= width;
      // A turn later, when this question has asked for its next run.
      setImmediate(() => this.admit());
    }
  }

  private admit(): void {
    while (this.runs < MIN_AT_ONCE || this.samples < BATCH_SAMPLES) {
      const next = this.waiting.shift();
      if (!next) return;
      this.runs++;
      this.samples += next.width;
      next.enter();
    }
  }
}
