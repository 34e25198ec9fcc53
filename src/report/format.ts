/** Number formats for pages and charts, with Unicode signs that a terminal may lack. */

import type { Interval } from "../stats/interval.js";
import { points } from "../support/format.js";

/** Goes before a figure that is an estimate. */
export function estimateMark(isEstimate: boolean | undefined): string {
  return isEstimate ? "≈" : "";
}

/** Points, with a true minus. */
export function signedPoints(difference: number, digits?: number): string {
  return points(difference, digits).replace("-", "−");
}

export function signedRange({ low, high }: Interval): string {
  return `${signedPoints(low)} to ${signedPoints(high)}`;
}
