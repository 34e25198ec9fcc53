/** An ensemble of linear heads on a step's features. */

import { mean } from "../../stats/mean.js";
import { sigmoid } from "../../stats/sigmoid.js";

export interface Heads {
  /** One row a head, as long as the features. */
  weights: Float32Array;
  biases: Float32Array;
}

/** The mean spread of the heads up to which a probe has full weight, and the spread from which it has none. */
export type SpreadRange = [full: number, none: number];

/** One for each head. */
export function logitsOf({ weights, biases }: Heads, features: Float32Array): number[] {
  const { length } = features;
  return Array.from(biases, (bias, head) => {
    let logit = bias;
    for (let index = 0; index < length; index++) {
      logit += (weights[head * length + index] as number) * (features[index] as number);
    }
    return logit;
  });
}

/** The mean of the heads' probabilities. */
export const scoreOf = (logits: readonly number[]): number => mean(logits.map(sigmoid));

/**
 * The standard deviation of the heads' logits, as a mean over a solution's steps. Heads begin at random, and training
 * draws them together only along the features that its data has, so they stay apart on anything else.
 */
export function spreadOf(steps: readonly (readonly number[])[]): number {
  return mean(
    steps.map((logits) => {
      const centre = mean(logits);
      return Math.sqrt(mean(logits.map((logit) => (logit - centre) ** 2)));
    }),
  );
}

/** Clips familiarity, so that one outlier cannot dominate its question's mean. */
const MAX_OVERSHOOT = 3;

/**
 * Linear in the spread: 1 at `full` and 0 at `none`. It extends past both, so that averaging it equals averaging the
 * spreads.
 */
export function familiarityAt(spread: number, [full, none]: SpreadRange): number {
  const place = (none - spread) / Math.max(none - full, Number.EPSILON);
  return Math.max(-MAX_OVERSHOOT, Math.min(1 + MAX_OVERSHOOT, place));
}
