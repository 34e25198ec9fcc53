/** Wrong steps are rare, so a head seldom says less than 0.5. This finds the shift after which 0.5 is the right cut. */
import { sigmoid } from "../../verifiers/probe/heads.js";

/** A soft cut makes the F1 a smooth curve, whose peak a few solutions cannot move far. */
const SOFTNESS = 0.2;
const SHIFTS = Array.from({ length: 161 }, (_, index) => index / 20 - 4);

export interface Unseen {
  /** Up to and with the first wrong step, from heads that did not train on this question. */
  logits: readonly number[];
  hasError: boolean;
}

/** The shift of the logits that gives the best ProcessBench F1. It is 0 without both kinds of solution. */
export function bestShift(solutions: readonly Unseen[]): number {
  const withError = solutions.filter(({ hasError }) => hasError).length;
  if (withError === 0 || withError === solutions.length) return 0;
  let best = { shift: 0, f1: 0 };
  for (const shift of SHIFTS) {
    let [found, passed] = [0, 0];
    for (const { logits, hasError } of solutions) {
      const chance = logits.reduce((product, logit, step) => {
        const sign = hasError && step === logits.length - 1 ? -1 : 1;
        return product * sigmoid((sign * (logit + shift)) / SOFTNESS);
      }, 1);
      if (hasError) found += chance / withError;
      else passed += chance / (solutions.length - withError);
    }
    const f1 = (2 * found * passed) / (found + passed);
    if (f1 > best.f1) best = { shift, f1 };
  }
  return best.shift;
}
