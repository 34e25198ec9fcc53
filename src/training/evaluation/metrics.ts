/** How good a verifier's step scores are. */

import { auc } from "../../stats/samples.js";
import { groupBy } from "../../support/group-by.js";

export const DEFAULT_THRESHOLD = 0.5;

/** The first step that scores below the threshold, or -1. */
export function firstBelow(scores: readonly number[], threshold = DEFAULT_THRESHOLD): number {
  return scores.findIndex((score) => score < threshold);
}

export const harmonicMean = (a: number, b: number): number => (a + b === 0 ? 0 : (2 * a * b) / (a + b));

export interface StepAccuracy {
  /** The share of solutions with an error whose first wrong step was found exactly. NaN without any. */
  withError: number;
  /** The share of solutions without an error that were passed. NaN without any. */
  withoutError: number;
  /** ProcessBench's: the harmonic mean of the two. */
  f1: number;
}

/** Labels and predictions are first wrong steps, or -1. A null prediction is wrong. */
export function stepAccuracy(labels: readonly number[], predictions: readonly (number | null)[]): StepAccuracy {
  const shareRight = (hasError: boolean): number => {
    const marks = labels.flatMap((label, row) => (label >= 0 === hasError ? label === predictions[row] : []));
    return marks.filter(Boolean).length / marks.length;
  };
  const [withError, withoutError] = [shareRight(true), shareRight(false)];
  return { withError, withoutError, f1: harmonicMean(withError, withoutError) };
}

interface Marked {
  score: number;
  correct: boolean;
}

/** The AUC of each question that has both right and wrong solutions. Pooled, it would reward spotting hard questions. */
export function aucsOf(questions: readonly (readonly Marked[])[]): number[] {
  return questions.flatMap(
    (solutions) =>
      auc(
        solutions.map(({ score }) => score),
        solutions.map(({ correct }) => Number(correct)),
      ) ?? [],
  );
}

/** The same, of solutions that are not yet grouped by question. */
export function aucsWithin(rows: readonly (Marked & { question: string })[]): number[] {
  return aucsOf([...groupBy(rows, ({ question }) => question).values()]);
}
