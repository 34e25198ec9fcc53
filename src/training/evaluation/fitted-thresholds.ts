/**
 * A verifier's scores shift with the writer of the solutions, so a fixed threshold can hide a good ranking. Here the
 * problems are split in two, and each half is judged at the threshold that is best for the other.
 */
import { percentilesOf } from "../../stats/percentile.js";
import { seedFor } from "../../support/digest.js";
import { problemKey } from "../problem-key.js";
import { DEFAULT_THRESHOLD, firstBelow, stepAccuracy } from "./metrics.js";

const CANDIDATES = 100;

export interface ScoredSteps {
  question: string;
  label: number;
  scores: readonly number[];
}

const halfOf = (question: string): 0 | 1 => (seedFor(0, "half", problemKey(question)) % 2) as 0 | 1;

/** Falls back to the default threshold where the rows give no F1. */
function bestThreshold(rows: readonly ScoredSteps[]): number {
  const scoreAt = percentilesOf(rows.flatMap(({ scores }) => scores));

  let best = { threshold: DEFAULT_THRESHOLD, f1: 0 };
  for (let place = 1; place < CANDIDATES; place++) {
    const threshold = scoreAt(place / CANDIDATES);
    const { f1 } = stepAccuracy(rows.map(({ label, scores }) => ({ label, predicted: firstBelow(scores, threshold) })));
    if (f1 > best.f1) best = { threshold, f1 };
  }
  return best.threshold;
}

/** Two-fold cross-fitting: a problem's own labels never affect its threshold. */
export function fittedThresholds(rows: readonly ScoredSteps[]): { both: number[]; of(question: string): number } {
  const halves = rows.map(({ question }) => halfOf(question));
  const both = [0, 1].map((half) => bestThreshold(rows.filter((_, row) => halves[row] !== half)));
  return { both, of: (question) => both[halfOf(question)] as number };
}
