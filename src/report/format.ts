import type { Interval, Rate } from "../eval/summary.js";

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const ONE_DECIMAL = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 });
const THREE_DIGITS = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

export function whole(value: number): string {
  return WHOLE.format(value);
}

/** Goes before a figure that is an estimate. */
export function about(isEstimate: boolean | undefined): string {
  return isEstimate ? "≈" : "";
}

export function counted(count: number, noun: string): string {
  return `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Seconds and prices, which span many orders of magnitude. */
export function amount(value: number): string {
  return value >= 100 ? whole(value) : THREE_DIGITS.format(value);
}

export function percent(share: number): string {
  return `${(share * 100).toFixed(1)}%`;
}

/** A difference of shares in points, with its sign. What rounds to zero has none. */
export function signed(difference: number, digits = 1): string {
  const size = Math.abs(difference * 100).toFixed(digits);
  if (Number(size) === 0) return size;
  return (difference > 0 ? "+" : "−") + size;
}

/** The counts behind a rate. Partial scores make them fractions. */
export function outOf({ count, of }: Rate): string {
  return `${ONE_DECIMAL.format(count)} of ${ONE_DECIMAL.format(of)}`;
}

export function percentRange({ low, high }: Interval): string {
  return `${(low * 100).toFixed(1)} to ${(high * 100).toFixed(1)}`;
}

export function signedRange({ low, high }: Interval): string {
  return `${signed(low)} to ${signed(high)}`;
}
