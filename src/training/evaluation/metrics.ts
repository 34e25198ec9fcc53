/** How good a verifier's step scores are. */

import { auc } from "../../stats/samples.js";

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

/** First wrong steps, or -1. A null prediction is a judge's reply with no verdict, which ProcessBench counts as wrong. */
export interface Prediction {
  label: number;
  predicted: number | null;
}

export function stepAccuracy(rows: readonly Prediction[]): StepAccuracy {
  const shareRight = (hasError: boolean): number => {
    const kind = rows.filter(({ label }) => label >= 0 === hasError);
    return kind.filter(({ label, predicted }) => label === predicted).length / kind.length;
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
  return questions.flatMap((solutions) => {
    const scores = solutions.map(({ score }) => score);
    const marks = solutions.map(({ correct }) => Number(correct));
    return auc(scores, marks) ?? [];
  });
}
