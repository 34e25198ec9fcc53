/** What the verdict, the warnings and the report share. */

import { points, pointsRange } from "../core/format.js";
import type { Interval } from "./summary.js";

/** Below this an interval is too rough to decide anything by. */
export const FEWEST_QUESTIONS = 20;

/** A larger share of samples that were cut off, or gave no answer, is pointed out. */
export const FLAGGED_ABOVE = 0.05;

export const changeText = (change: Interval): string => `${points(change.value)} points (${pointsRange(change)})`;
