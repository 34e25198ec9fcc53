import { Queue } from "../../support/queue.js";
import { BATCH_SAMPLES, MIN_AT_ONCE } from "./concurrency.js";

/** Starts runs until their samples fill a batch. The earliest question goes first, so that it gets finished. */
export class SampleQueue {
  private samples = 0;
  // setImmediate gives a question whose run has just ended the time to queue its next one.
  private readonly queue = new Queue((runs) => runs < MIN_AT_ONCE || this.samples < BATCH_SAMPLES, setImmediate);

  run<Value>(rank: number, width: number, job: () => Promise<Value>): Promise<Value> {
    const counted = async (): Promise<Value> => {
      this.samples += width;
      try {
        return await job();
      } finally {
        this.samples -= width;
      }
    };
    return this.queue.run(counted, undefined, rank);
  }
}
