/**
 * How far a verifier's scores count on one question. It is one weight for all the replies: were each discounted alone,
 * the strangest reply would be the one that the verifier could not mark down.
 */

import type { Candidate } from "../../runtime/result.js";
import { mean } from "../../stats/mean.js";

/** With less weight than this, a verifier no longer chooses alone, and the result warns of it. */
export const MIN_TRUSTED_WEIGHT = 0.5;

const LOW_WEIGHT =
  "The verifier was given little or no weight where the replies are unlike those that it was trained on. " +
  "To use it fully, train it on this task.";

/** A verifier that gives none has its full weight. */
export function meanFamiliarity(familiarities: readonly (number | undefined)[]): number {
  return familiarities.length === 0 ? 1 : mean(familiarities.map((one) => one ?? 1));
}

/** From 0 to 1. */
export function weightFrom(familiarities: readonly (number | undefined)[]): number {
  return Math.max(0, Math.min(1, meanFamiliarity(familiarities)));
}

/** A user's own strategy may give candidates no scores. */
export function verifierWeightOf(candidates: readonly Partial<Pick<Candidate, "scores">>[]): number {
  return weightFrom(candidates.flatMap(({ scores }) => (scores?.verifier === undefined ? [] : [scores.familiarity])));
}

export function weightWarnings(weight: number): string[] {
  return weight < MIN_TRUSTED_WEIGHT ? [LOW_WEIGHT] : [];
}
