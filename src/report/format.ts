/** The signs that a page has and a terminal may lack. */
import { points } from "../core/format.js";
import type { Interval } from "../eval/summary.js";

/** Goes before a figure that is an estimate. */
export function about(isEstimate: boolean | undefined): string {
  return isEstimate ? "≈" : "";
}

/** Points, with a true minus. */
export function signed(difference: number, digits?: number): string {
  return points(difference, digits).replace("-", "−");
}

export function signedRange({ low, high }: Interval): string {
  return `${signed(low)} to ${signed(high)}`;
}
