/** How many questions to run at once, where the user does not say. */
import { mean } from "../../stats/mean.js";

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
