/** What the verdict, the warnings and the report share. */
import type { Interval } from "./summary.js";

/** Below this an interval is too rough to decide anything by. */
export const FEWEST_QUESTIONS = 20;

/** A larger share of samples that were cut off, or gave no answer, is pointed out. */
export const FLAGGED_ABOVE = 0.05;

export const percent = (share: number | null): string => `${(100 * (share ?? 0)).toFixed(1)}%`;
export const whole = (count: number): string => Math.round(count).toLocaleString("en-US");

export const points = (share: number): string =>
  Math.abs(share) < 5e-4 ? "0.0" : `${share > 0 ? "+" : ""}${(100 * share).toFixed(1)}`;

export const pointsRange = ({ value, low, high }: Interval): string =>
  `${points(value)} points (${points(low)} to ${points(high)})`;
