import type { Amount } from "./value.js";

const PLACES = 6;
const MIN_SIGNIFICANT_DIGITS = 3;

/** How far a decimal of six or more places may be from the value it was rounded from. Shorter ones are exact. */
export function roundingTolerance({ literal = "" }: Amount): number | undefined {
  const places = literal.split(".")[1]?.length ?? 0;
  const significantDigits = literal.replace(/\D/g, "").replace(/^0+/, "").length;
  if (places < PLACES || significantDigits < MIN_SIGNIFICANT_DIGITS) return undefined;
  // Leading zeros do not use up the six places, or all tiny values would be equal.
  const leadingZeros = Math.max(0, places - significantDigits);
  return 0.5 * 10 ** -Math.min(places, PLACES + leadingZeros);
}
