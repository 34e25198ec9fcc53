/** Scores heads on solutions that they were not trained on. */

import { bootstrap, type Estimate, intervalOf } from "../stats/bootstrap.js";
import type { Interval } from "../stats/interval.js";
import { mean } from "../stats/mean.js";
import { aggregate } from "../strategies/search/aggregate.js";
import { groupBy } from "../support/group-by.js";
import { randomStream } from "../support/random.js";
import type { ProbeTarget } from "../verifiers/probe/probe-file.js";
import type { Curves } from "./curves.js";
import type { Predictor } from "./ensemble/predictor.js";
import { firstErrors } from "./evaluation/first-errors.js";
import { fittedThresholds } from "./evaluation/fitted-thresholds.js";
import { endsRight } from "./labellers/known.js";
import { aucsWithin, firstBelow, stepAccuracy } from "./metrics.js";
import { problemKey, twinKey } from "./problem-key.js";
import type { Worked } from "./worked.js";

export interface Exam {
  metric: Curves["metric"];
  /** Solutions for F1; for the AUC, questions with both a right and a wrong solution. */
  size: number;
  score(heads: readonly Float32Array[], target: ProbeTarget): number;
  /** With its 95% interval over the test's rows. */
  interval(heads: readonly Float32Array[], target: ProbeTarget): Interval;
}

const isRight = (worked: Worked): boolean =>
  (worked.correct ?? worked.gold) === undefined ? worked.label === -1 : endsRight(worked);

/** Every solution has a step label, and some have an error and some none. */
export function givesF1(solutions: readonly Worked[]): boolean {
  const kinds = new Set(solutions.map(({ label }) => (label === undefined ? undefined : label < 0)));
  return kinds.size === 2 && !kinds.has(undefined);
}

/** Undefined where the solutions allow neither figure. */
export function examOf(test: Predictor, fitsThreshold = false): Exam | undefined {
  const rows = test.examples.map(({ worked }) => ({ ...worked, correct: isRight(worked) }));
  const scoresOf = (heads: readonly Float32Array[]): number[][] =>
    test.opinions(heads).map((steps) => steps.map((step) => step.mean));

  if (givesF1(rows)) {
    const labels = rows.map(({ label }) => label as number);
    const predictions = (heads: readonly Float32Array[]): number[] => {
      const scored = scoresOf(heads).map((scores, row) => ({ ...(rows[row] as Worked & { label: number }), scores }));
      const fitted = fitsThreshold ? fittedThresholds(scored) : undefined;
      return scored.map(({ question, scores }) => firstBelow(scores, fitted?.of(question)));
    };
    return {
      metric: "f1",
      size: rows.length,
      score: (heads) => stepAccuracy(labels, predictions(heads)).f1,
      interval(heads) {
        const found = predictions(heads);
        const marked = rows.map(({ question }, row) => ({
          question,
          label: labels[row] as number,
          predicted: found[row] as number,
        }));
        const byProblem = groupBy(marked, ({ question }) => problemKey(question));
        return intervalOf(firstErrors([...byProblem.values()], 0).f1 as Estimate);
      },
    };
  }

  const aucsFor = (scores: readonly number[]): number[] =>
    aucsWithin(
      rows.map(({ question, correct }, row) => ({ question: twinKey(question), correct, score: scores[row] ?? 0 })),
    );
  const aucs = (heads: readonly Float32Array[], target: ProbeTarget): number[] =>
    aucsFor(scoresOf(heads).map((steps) => aggregate(steps, target === "step" ? "product" : "last")));
  const size = aucsFor([]).length;
  if (size === 0) return undefined;
  return {
    metric: "auc",
    size,
    score: (heads, target) => mean(aucs(heads, target)),
    interval: (heads, target) => intervalOf(bootstrap(aucs(heads, target), randomStream(0), "share")),
  };
}
