/** From a verifier's score for each step to one score for the reply. */

import type { ScoreOptions } from "../../runtime/branch.js";
import { mean } from "../../stats/mean.js";

export const AGGREGATIONS = ["last", "min", "product", "mean", "model"] as const;
export type Aggregation = (typeof AGGREGATIONS)[number];

/** A blank reply has no step, and scores 0. For `model` the verifier has seen all the steps as one. */
export function aggregate(steps: readonly number[], how: Aggregation): number {
  if (steps.length === 0) return 0;
  if (how === "min") return steps.reduce((least, score) => Math.min(least, score));
  if (how === "product") return steps.reduce((product, score) => product * score);
  return how === "mean" ? mean(steps) : (steps.at(-1) as number);
}

export const STEP_ENDS = { auto: undefined, line: "\n", paragraph: "\n\n" };

export interface RatingOptions {
  agg: Aggregation;
  step: keyof typeof STEP_ENDS;
}

export const DEFAULT_RATING: RatingOptions = { agg: "last", step: "auto" };

export function scoreOptionsOf({ agg, step }: RatingOptions): ScoreOptions {
  return { stepEnd: STEP_ENDS[step], whole: agg === "model" };
}
