/** What a verifier said of a recorded sample, and what that cost. */

import type { ScoreOptions } from "../branch.js";
import type { Prices } from "../usage.js";

/** A cost that the generator's prices do not explain, as a verifier's model had its own. */
export interface Paid {
  cost: number;
  /** The generator's, at the time. */
  prices?: Prices | undefined;
}

export interface StoredRating extends ScoreOptions {
  /** A digest of its id. Absent in a pool that was made elsewhere. */
  verifier?: string | undefined;
  /** One score from 0 to 1 a step. */
  steps: number[];
  familiarity?: number | undefined;
  verifierTokens?: number | undefined;
  /** A judge's. */
  generatedTokens?: number | undefined;
  seconds?: number | undefined;
  paid?: Paid | undefined;
  estimated?: boolean | undefined;
}

function serves(rating: StoredRating, { stepEnd, whole = false }: ScoreOptions): boolean {
  // Another program's single score is of the whole reply, however that is cut.
  if (rating.verifier === undefined && rating.steps.length <= 1) return true;
  return rating.stepEnd === stepEnd && (rating.whole ?? false) === whole;
}

export function ratingIn(
  { ratings = [] }: { ratings?: readonly StoredRating[] | undefined },
  verifier: string | undefined,
  options: ScoreOptions,
): StoredRating | undefined {
  return ratings.find((rating) => rating.verifier === verifier && serves(rating, options));
}
