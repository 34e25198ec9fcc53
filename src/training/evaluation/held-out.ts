/** Scores heads on solutions that they were not trained on. */

import { bootstrap, type Estimate, intervalOf } from "../../stats/bootstrap.js";
import type { Interval } from "../../stats/interval.js";
import { mean } from "../../stats/mean.js";
import { aggregate } from "../../strategies/search/aggregate.js";
import { groupBy } from "../../support/group-by.js";
import { randomStream } from "../../support/random.js";
import type { ProbeTarget } from "../../verifiers/probe/probe-file.js";
import type { Curves } from "../curves.js";
import type { SolutionRecord } from "../data/solution.js";
import type { Predictor } from "../ensemble/predictor.js";
import { isAnswerCorrect } from "../labelling/known.js";
import { duplicateKey, problemKey } from "../problem-key.js";
import { firstErrors } from "./first-errors.js";
import { fittedThresholds, type ScoredSteps } from "./fitted-thresholds.js";
import { aucsOf, firstBelow, type Prediction, stepAccuracy } from "./metrics.js";

export interface HeldOutEvaluator {
  metric: Curves["metric"];
  /** Solutions for F1; for the AUC, questions with both a right and a wrong solution. */
  size: number;
  score(heads: readonly Float32Array[], target: ProbeTarget): number;
  /** With its 95% interval over the test's rows. */
  interval(heads: readonly Float32Array[], target: ProbeTarget): Interval;
}

const isRight = (solution: SolutionRecord): boolean =>
  (solution.correct ?? solution.gold) === undefined ? solution.label === -1 : isAnswerCorrect(solution);

/** Every solution has a step label, and some have an error and some none. */
export function givesF1(solutions: readonly SolutionRecord[]): boolean {
  const kinds = new Set(solutions.map(({ label }) => (label === undefined ? undefined : label < 0)));
  return kinds.size === 2 && !kinds.has(undefined);
}

/** Undefined where the solutions allow neither figure. */
export function heldOutEvaluatorOf(test: Predictor, fitsThreshold = false): HeldOutEvaluator | undefined {
  const rows = test.examples.map(({ solution }) => ({ ...solution, correct: isRight(solution) }));
  const scoresOf = (heads: readonly Float32Array[]): number[][] =>
    test.predictions(heads).map((steps) => steps.map((step) => step.mean));

  if (givesF1(rows)) {
    const predictions = (heads: readonly Float32Array[]): (Prediction & { question: string })[] => {
      const scored = scoresOf(heads).map((scores, row) => ({ ...rows[row], scores }) as ScoredSteps);
      const fitted = fitsThreshold ? fittedThresholds(scored) : undefined;
      return scored.map((row) => ({ ...row, predicted: firstBelow(row.scores, fitted?.of(row.question)) }));
    };
    return {
      metric: "f1",
      size: rows.length,
      score: (heads) => stepAccuracy(predictions(heads)).f1,
      interval(heads) {
        const byProblem = groupBy(predictions(heads), ({ question }) => problemKey(question));
        return intervalOf(firstErrors([...byProblem.values()], 0).f1 as Estimate);
      },
    };
  }

  const questions = [...groupBy([...rows.entries()], ([, { question }]) => duplicateKey(question)).values()];
  const aucsFor = (scores: readonly number[]): number[] =>
    aucsOf(questions.map((group) => group.map(([row, { correct }]) => ({ correct, score: scores[row] ?? 0 }))));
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
