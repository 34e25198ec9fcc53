/** What the verdict, the warnings and the report share. */

import type { Interval } from "../../stats/interval.js";
import { points, pointsRange } from "../../support/format.js";

/** Below this an interval is too rough to decide anything by. */
export const MIN_QUESTIONS = 20;

/** A larger share of samples that were cut off, or gave no answer, is pointed out. */
export const FLAGGED_ABOVE = 0.05;

export const changeText = (change: Interval): string => `${points(change.value)} points (${pointsRange(change)})`;
