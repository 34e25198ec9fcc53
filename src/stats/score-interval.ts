/** 95% score intervals. Unlike a bootstrap, they allow for an outcome that the sample happens not to hold. */
import type { Interval } from "./interval.js";

const Z = 1.959964;

/** Wilson's interval for a share of `count` trials. */
export function shareInterval(share: number, count: number): Interval {
  const shrinkage = Z ** 2 / count;
  const middle = (share + shrinkage / 2) / (1 + shrinkage);
  const half = Math.sqrt(Math.max(0, shrinkage * share * (1 - share)) + shrinkage ** 2 / 4) / (1 + shrinkage);
  return { value: share, low: share <= 0 ? 0 : middle - half, high: share >= 1 ? 1 : middle + half };
}

/** Tango's interval for a paired difference, from the shares of `count` pairs that gained and that lost. */
export function changeInterval(gained: number, lost: number, count: number): Interval {
  return { value: gained - lost, low: -highestChange(lost, gained, count), high: highestChange(gained, lost, count) };
}

function highestChange(gained: number, lost: number, count: number): number {
  let [accepted, rejected] = [gained - lost, 1];
  for (let halving = 0; halving < 50; halving++) {
    const change = (accepted + rejected) / 2;
    // The likeliest share of losses, were this the true change, is the root of a quadratic.
    const linear = (2 - gained + lost) * change - gained - lost;
    const losses = (Math.sqrt(Math.max(0, linear ** 2 + 8 * lost * change * (1 - change))) - linear) / 4;
    const variance = (2 * losses + change * (1 - change)) / count;
    if ((change - gained + lost) ** 2 <= Z ** 2 * variance) accepted = change;
    else rejected = change;
  }
  return accepted;
}
