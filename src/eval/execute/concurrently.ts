import { setImmediate as nextTurn } from "node:timers/promises";
import { mean } from "../../stats/mean.js";

/** Starts the items in order, `most` at a time. After an error none is started, and those under way are awaited. */
export async function concurrently<Item>(
  items: readonly Item[],
  most: number,
  signal: AbortSignal | undefined,
  work: (item: Item, index: number) => Promise<void>,
): Promise<void> {
  const errors: unknown[] = [];
  let next = 0;
  const worker = async (): Promise<void> => {
    while (next < items.length && errors.length === 0) {
      const index = next++;
      try {
        signal?.throwIfAborted();
        await work(items[index] as Item, index);
      } catch (error) {
        errors.push(error);
      }
      // Work that is all in memory would otherwise keep signals and timers waiting.
      await nextTurn();
    }
  };
  await Promise.all(Array.from({ length: most }, worker));
  if (errors.length > 0) throw errors[0];
}

export const BATCH_SAMPLES = 24;
export const MIN_AT_ONCE = 2;

/** Enough questions to fill a batch, and at least two, so that one's slowest sample does not run alone. */
export function defaultConcurrency(samplesEach: number): number {
  return Math.max(MIN_AT_ONCE, Math.min(16, Math.ceil(BATCH_SAMPLES / Math.max(1, samplesEach))));
}

/** The smallest that an engine chooses for itself on a CPU. */
const DEFAULT_CACHE_TOKENS = 8192;
/** About four characters a token, for the two prompts that begin with the question and the replies to them. */
const CACHED_TOKENS_A_CHARACTER = 3 / 4;

/** A correction comes back to its question many times, and would read it afresh each time that others had evicted it. */
export function fittingCache(questions: readonly { question: string }[], cacheTokens = DEFAULT_CACHE_TOKENS): number {
  const each = CACHED_TOKENS_A_CHARACTER * mean(questions.map(({ question }) => question.length));
  return Math.max(1, Math.floor(cacheTokens / each) || 1);
}
