/** Scores many solutions, and keeps each one's scores as soon as they are known. */

import { setMaxListeners } from "node:events";
import { join } from "node:path";
import type { EvaluationEvent } from "../../eval/option-rows.js";
import { ResultCache } from "../../storage/result-cache.js";
import { asSoleWriter } from "../../storage/sole-writer.js";
import { concurrently } from "../../support/concurrently.js";
import { digest } from "../../support/digest.js";
import { messageOf, ThinkfoldError } from "../../support/errors.js";
import { groupBy } from "../../support/group-by.js";
import { contentOf, type ScoredAttempt, type ScoringSetup, scoreAttempt, scored } from "./score-attempt.js";
import type { Attempt } from "./trials.js";

/** After this many failures in a row the verifier is taken to be down, and the rest are not tried. */
const MAX_FAILURES = 8;

export interface ScoringOptions extends ScoringSetup {
  folder: string;
  concurrency: number;
  onEvent?: ((event: EvaluationEvent) => void) | undefined;
}

export interface Scores {
  /** An attempt that could not be scored is absent. */
  of: Map<Attempt, ScoredAttempt>;
  /** One for each distinct solution, and how many of those an earlier run had scored. */
  distinct: ScoredAttempt[];
  reused: number;
  /** The first failure that another run might not have. */
  failure: ThinkfoldError | undefined;
  /** Why the verifier could not read some solution, which no retry would change. */
  tooLong: string | undefined;
}

async function scoreWith(
  resultCache: ResultCache,
  attempts: readonly Attempt[],
  options: ScoringOptions,
): Promise<Scores> {
  const { verifier, concurrency, signal, onEvent } = options;
  const duplicates = [...groupBy(attempts, (attempt) => JSON.stringify(contentOf(attempt))).values()];
  const found: Scores = { of: new Map(), distinct: [], reused: 0, failure: undefined, tooLong: undefined };
  const progress = { done: 0, worked: 0, total: duplicates.length, generatedTokens: 0 };
  let failuresInARow = 0;
  await concurrently(duplicates, concurrency, signal, async (same) => {
    const attempt = same[0] as Attempt;
    const key = [verifier.id, ...contentOf(attempt)];
    const isKept = resultCache.recall(key, scored) !== undefined;
    if (!isKept && failuresInARow >= MAX_FAILURES) return;
    try {
      const result = await resultCache.once(key, scored, () => scoreAttempt(attempt, options));
      for (const duplicate of same) found.of.set(duplicate, result);
      found.distinct.push(result);
      if (isKept) found.reused++;
      else {
        failuresInARow = 0;
        progress.worked++;
        progress.generatedTokens += result.generatedTokens;
      }
    } catch (error) {
      signal?.throwIfAborted();
      if (!(error instanceof ThinkfoldError)) throw error;
      if (error.code === "prompt-too-long") found.tooLong ??= messageOf(error);
      else if (error.code === "verifier-failed" || error.code === "cost-limit") {
        found.failure ??= error;
        failuresInARow++;
      } else throw error;
    }
    progress.done++;
    onEvent?.({ type: "progress", ...progress });
  });
  return found;
}

/** Each verifier has a file of its own in the folder, so that several can be measured at once. */
export function scoreAll(attempts: readonly Attempt[], options: ScoringOptions): Promise<Scores> {
  const { folder, verifier, signal } = options;
  if (signal) setMaxListeners(0, signal);
  const name = `scores-${digest(verifier.id)}`;
  const path = join(folder, `${name}.jsonl`);
  return asSoleWriter({ folder, name: `.${name}` }, path, signal, async () => {
    const resultCache = await ResultCache.open(path);
    return scoreWith(resultCache, attempts, options).finally(() => resultCache.close());
  });
}
