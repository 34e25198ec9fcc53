/** ProcessBench's F1 (Zheng et al., 2024, arXiv 2412.06559), with an interval. */

import { bootstrap, type Estimate, shareBounds } from "../../stats/bootstrap.js";
import { mean } from "../../stats/mean.js";
import { randomStream } from "../../support/random.js";
import { harmonicMean, type Prediction, type StepAccuracy, stepAccuracy } from "./metrics.js";

export interface FirstErrors extends Omit<StepAccuracy, "f1"> {
  /** Undefined unless there are solutions both with and without an error. */
  f1: Estimate | undefined;
}

/** For each question that has solutions of this kind, the share of them that were judged right. */
function marks(questions: readonly (readonly Prediction[])[], hasError: boolean): number[] {
  return questions
    .map((rows) => rows.filter(({ label }) => label >= 0 === hasError))
    .filter((rows) => rows.length > 0)
    .map((rows) => mean(rows.map(({ label, predicted }) => Number(label === predicted))));
}

/** Whole questions are resampled, since the solutions to one are alike. */
export function firstErrors(questions: readonly (readonly Prediction[])[], seed: number): FirstErrors {
  const { withError, withoutError, f1 } = stepAccuracy(questions.flat());
  if (Number.isNaN(f1)) return { withError, withoutError, f1: undefined };

  // The seed is the same for every count, so all of them resample the same questions.
  const counted = (test: (row: Prediction) => boolean): Float64Array => {
    const counts = questions.map((rows) => rows.filter(test).length);
    return bootstrap(counts, randomStream(seed)).resampled;
  };
  const shares = (hasError: boolean, overall: number): Float64Array => {
    const isOfKind = ({ label }: Prediction): boolean => label >= 0 === hasError;
    const right = counted((row) => isOfKind(row) && row.label === row.predicted);
    return counted(isOfKind).map((count, draw) => (count === 0 ? overall : (right[draw] as number) / count));
  };
  const passed = shares(false, withoutError);
  const resampled = shares(true, withError).map((found, draw) => harmonicMean(found, passed[draw] as number));
  // Resamples cannot move an accuracy of 0 or 1, so F1 also spans what the two score intervals allow.
  const found = shareBounds(withError, marks(questions, true));
  const sound = shareBounds(withoutError, marks(questions, false));
  const spans = { low: harmonicMean(found.low, sound.low), high: harmonicMean(found.high, sound.high) };
  return { withError, withoutError, f1: { value: f1, resampled, spans } };
}
