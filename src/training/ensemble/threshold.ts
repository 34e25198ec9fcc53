import { sigmoid } from "../../stats/sigmoid.js";

/**
 * Wrong steps are rare, so heads seldom predict below 0.5. This finds the bias shift that makes 0.5 the best threshold.
 */

/** A sigmoid in place of the hard threshold smooths F1, so that a few solutions cannot move its peak far. */
const TEMPERATURE = 0.2;
const SHIFTS = Array.from({ length: 161 }, (_, index) => index / 20 - 4);

export interface OutOfFoldLogits {
  /** Up to and with the first wrong step, from heads that did not train on this question. */
  logits: readonly number[];
  hasError: boolean;
}

/** The shift of the logits that gives the best ProcessBench F1. It is 0 without both kinds of solution. */
export function bestShift(solutions: readonly OutOfFoldLogits[]): number {
  const withError = solutions.filter(({ hasError }) => hasError).length;
  if (withError === 0 || withError === solutions.length) return 0;
  let best = { shift: 0, f1: 0 };
  for (const shift of SHIFTS) {
    let [found, passed] = [0, 0];
    for (const { logits, hasError } of solutions) {
      const probability = logits.reduce((product, logit, step) => {
        const sign = hasError && step === logits.length - 1 ? -1 : 1;
        return product * sigmoid((sign * (logit + shift)) / TEMPERATURE);
      }, 1);
      if (hasError) found += probability / withError;
      else passed += probability / (solutions.length - withError);
    }
    const f1 = (2 * found * passed) / (found + passed);
    if (f1 > best.f1) best = { shift, f1 };
  }
  return best.shift;
}
