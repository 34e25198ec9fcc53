/** How a verifier's scores of steps become the score of a reply. */

import type { ScoreOptions } from "../../runtime/branch.js";
import type { Aggregation } from "./aggregate.js";

export const STEP_ENDS = { auto: undefined, line: "\n", paragraph: "\n\n" };

export interface RatingOptions {
  agg: Aggregation;
  step: keyof typeof STEP_ENDS;
}

export const DEFAULT_RATING: RatingOptions = { agg: "last", step: "auto" };

export function scoreOptionsOf({ agg, step }: RatingOptions): ScoreOptions {
  return { stepEnd: STEP_ENDS[step], whole: agg === "model" };
}
