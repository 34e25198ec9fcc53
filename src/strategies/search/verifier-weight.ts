/**
 * How far a verifier's scores count on one question. It is one weight for all the replies: were each discounted alone,
 * the strangest reply would be the one that the verifier could not mark down.
 */
import { mean } from "../../core/mean.js";
import type { Candidate } from "../../core/result.js";

/** With less weight than this, a verifier no longer chooses alone, and the result warns of it. */
export const MIN_TRUSTED_WEIGHT = 0.5;

const LOW_WEIGHT =
  "The verifier was given little or no weight where the replies are unlike those that it was trained on. " +
  "To use it fully, train it on this task.";

/** From 0 to 1. */
export function verifierWeightOf(candidates: readonly Pick<Candidate, "scores">[]): number {
  const scored = candidates.filter(({ scores }) => scores.verifier !== undefined);
  return scored.length === 0 ? 1 : mean(scored.map(({ scores }) => scores.verifierWeight ?? 1));
}

export function weightWarnings(weight: number): string[] {
  return weight < MIN_TRUSTED_WEIGHT ? [LOW_WEIGHT] : [];
}
