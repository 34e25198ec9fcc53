/** How many questions and runs go at once, where the user does not say. */
import { mean } from "../../stats/mean.js";
import { Queue } from "../../support/queue.js";

const BATCH_SAMPLES = 24;
const MIN_AT_ONCE = 2;

/** Enough questions to fill a batch, and at least two, so that one's slowest sample does not run alone. */
export function defaultConcurrency(samplesEach: number): number {
  return Math.max(MIN_AT_ONCE, Math.min(16, Math.ceil(BATCH_SAMPLES / Math.max(1, samplesEach))));
}

/** The smallest KV cache that an engine chooses for itself on a CPU. */
const DEFAULT_CACHE_TOKENS = 8192;
/** About four characters a token, for the two prompts that begin with the question and the replies to them. */
const CACHED_TOKENS_A_CHARACTER = 3 / 4;

/** How many questions fit the KV cache at once. A correction rereads its question, which is slow once that is evicted. */
export function fittingCache(questions: readonly { question: string }[], cacheTokens = DEFAULT_CACHE_TOKENS): number {
  const each = CACHED_TOKENS_A_CHARACTER * mean(questions.map(({ question }) => question.length));
  return Math.max(1, Math.floor(cacheTokens / each) || 1);
}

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
