/** The arithmetic of a particle filter. Weights are logarithms; shares add up to 1. */
import type { Random } from "../../support/random.js";

/** Keeps the odds of a score of 0 or 1 finite. */
const EPSILON = 1e-7;

export function logOdds(score: number): number {
  const clipped = Math.min(1 - EPSILON, Math.max(EPSILON, score));
  return Math.log(clipped / (1 - clipped));
}

export function softmax(weights: readonly number[], temperature = 1): number[] {
  const top = Math.max(...weights);
  const raised = weights.map((weight) => Math.exp((weight - top) / temperature));
  const total = raised.reduce((sum, value) => sum + value, 0);
  return raised.map((value) => value / total);
}

export function effectiveSize(shares: readonly number[]): number {
  return 1 / shares.reduce((sum, share) => sum + share * share, 0);
}

/** Rounding can leave the total short of the position, so the last index takes the rest. */
function indexAt(shares: readonly number[], position: number): number {
  let total = 0;
  for (let index = 0; index < shares.length - 1; index++) {
    total += shares[index] as number;
    if (position < total) return index;
  }
  return shares.length - 1;
}

type Resampler = (shares: readonly number[], count: number, random: Random) => number[];

/** Each gives the indices of `count` parents. */
export const RESAMPLERS = {
  systematic(shares, count, random) {
    const offset = random();
    return Array.from({ length: count }, (_, index) => indexAt(shares, (index + offset) / count));
  },
  multinomial: (shares, count, random) => Array.from({ length: count }, () => indexAt(shares, random())),
} satisfies Record<string, Resampler>;
