/** Computes the metrics from a verifier's scores, with a note for each metric that the data cannot give. */

import { averaged, type Estimate, intervalOf } from "../../stats/bootstrap.js";
import { mean } from "../../stats/mean.js";
import { type Aggregation, aggregate } from "../../strategies/search/aggregate.js";
import { weightFrom } from "../../strategies/search/verifier-weight.js";
import { seedFor } from "../../support/digest.js";
import { percent } from "../../support/format.js";
import { NO_VERDICT } from "../../verifiers/judge/verifier.js";
import { firstErrors } from "./first-errors.js";
import { fittedThresholds } from "./fitted-thresholds.js";
import { firstBelow, type Prediction } from "./metrics.js";
import type { Scores } from "./score-all.js";
import type { ScoredAttempt } from "./score-attempt.js";
import { type SelectionResult, selectionOf } from "./selection.js";
import type { Attempt, SelectionTrial } from "./trials.js";

export interface MetricOptions {
  threshold: number;
  /** Each half of a set is judged at the threshold that is best for the other half, and not at `threshold`. */
  fitThreshold?: boolean | undefined;
  agg: Aggregation;
  seed: number;
}

/** From 0 to 1, with its 95% interval. Null where the data cannot give it. */
export interface F1 {
  f1: number | null;
  low: number | null;
  high: number | null;
}

export interface TrialRow extends F1 {
  dataset: string;
  questions: number;
  /** Solutions that were scored. */
  solutions: number;
  /** Solutions that could not be scored. They count neither as right nor as wrong. */
  failed: number;
  /** Scored ones on which a judge gave no verdict. */
  noVerdict: number;
  /** The mean of its questions' weights: below 1 where the solutions are unlike those that a probe was trained on. */
  weight: number;
  /** Scored ones that have a step label. */
  labelled: number;
  /** The two accuracies that F1 is the harmonic mean of. */
  withError: number | null;
  withoutError: number | null;
  /** With `fitThreshold`: those of its two halves. */
  thresholds?: number[];
  selection: SelectionResult | null;
}

/** The F1 at the top is the unweighted mean of the rows that have step labels. */
export interface VerifierFindings extends F1 {
  rows: TrialRow[];
  /** Why a figure is missing, or what it leaves out. */
  notes: string[];
}

/** A mean verifier weight below this gets a note. Every dataset has a few outliers, so it is never quite 1. */
const NOTED_WEIGHT = 0.8;

const isLabelled = ({ label }: Attempt): boolean => label !== undefined;
const offersChoice = (attempts: readonly Attempt[]): boolean =>
  attempts.length > 1 && attempts.every(({ correct }) => correct !== undefined);
const hasNoVerdict = ({ warnings }: ScoredAttempt): boolean => warnings.includes(NO_VERDICT);
const orNull = (share: number): number | null => (Number.isNaN(share) ? null : share);

/** The attempts that some metric uses. The others are not scored. */
export function neededIn({ questions }: SelectionTrial): Attempt[] {
  return questions.flatMap((attempts) => (offersChoice(attempts) ? attempts : attempts.filter(isLabelled)));
}

function f1Of(estimate: Estimate | undefined): F1 {
  const { value = null, low = null, high = null } = estimate ? intervalOf(estimate) : {};
  return { f1: value, low, high };
}

function notesOn(trial: SelectionTrial, { dataset, f1, failed, selection, weight }: TrialRow): string[] {
  const lost = "too few of its solutions were scored";
  const noF1 = (): string => {
    const labels = trial.questions.flat().flatMap(({ label }) => label ?? []);
    if (labels.length === 0) return 'it has no step labels. They go in a column "label"';
    const hasBoth = labels.includes(-1) && labels.some((label) => label >= 0);
    return hasBoth && failed > 0 ? lost : "F1 needs solutions both with and without an error";
  };
  const noChoice = (): string => {
    if (trial.questions.some(offersChoice)) return lost;
    if (trial.questions.every((attempts) => attempts.length === 1)) return "no question has several solutions";
    return 'it does not say which solutions end right. Add a column "answer" or "correct"';
  };
  const discounted = `it has ${percent(weight, 0)} of its weight in the choice of an answer. F1 and AUC are of its full scores`;
  return [
    f1 === null ? `No F1 for ${dataset}: ${noF1()}.` : [],
    selection === null ? `No effect on selection for ${dataset}: ${noChoice()}.` : [],
    selection?.auc === null ? `No AUC for ${dataset}: no question has both a right and a wrong solution.` : [],
    weight < NOTED_WEIGHT ? `${dataset} is unlike the verifier's training data: ${discounted}.` : [],
  ].flat();
}

function measure(
  trial: SelectionTrial,
  scores: Scores["of"],
  options: MetricOptions,
): { row: TrialRow; f1: Estimate | undefined } {
  const seed = seedFor(options.seed, trial.name);
  const judged = trial.questions.flat().flatMap((attempt) => {
    const [found, { question, label }] = [scores.get(attempt), attempt];
    return found && label !== undefined && !hasNoVerdict(found) ? { question, label, scores: found.scores } : [];
  });
  const fitted = options.fitThreshold ? fittedThresholds(judged) : undefined;
  const predict = (attempt: Attempt): Prediction[] => {
    const found = scores.get(attempt);
    if (!found || attempt.label === undefined) return [];
    const threshold = fitted?.of(attempt.question) ?? options.threshold;
    return [{ label: attempt.label, predicted: hasNoVerdict(found) ? null : firstBelow(found.scores, threshold) }];
  };
  const predictions = trial.questions.map((attempts) => attempts.flatMap(predict)).filter((rows) => rows.length > 0);
  const { f1, withError, withoutError } = firstErrors(predictions, seed);
  // Only fully scored questions count, because choosing among a subset would misstate the method's accuracy.
  const choices = trial.questions
    .filter((attempts) => offersChoice(attempts) && attempts.every((attempt) => scores.has(attempt)))
    .map((attempts) =>
      attempts.map((attempt) => ({
        key: attempt.key,
        correct: attempt.correct as boolean,
        score: aggregate((scores.get(attempt) as ScoredAttempt).scores, options.agg),
        familiarity: (scores.get(attempt) as ScoredAttempt).familiarity,
      })),
    );
  const needed = neededIn(trial);
  const found = needed.flatMap((attempt) => scores.get(attempt) ?? []);
  const weights = trial.questions
    .map((attempts) => attempts.flatMap((attempt) => scores.get(attempt) ?? []))
    .flatMap((scored) => (scored.length === 0 ? [] : weightFrom(scored.map(({ familiarity }) => familiarity))));
  const row: TrialRow = {
    dataset: trial.name,
    questions: trial.questions.length,
    solutions: found.length,
    failed: needed.length - found.length,
    noVerdict: found.filter(hasNoVerdict).length,
    weight: weights.length === 0 ? 1 : mean(weights),
    labelled: predictions.flat().length,
    ...f1Of(f1),
    withError: orNull(withError),
    withoutError: orNull(withoutError),
    ...(fitted && { thresholds: fitted.both }),
    selection: choices.length === 0 ? null : selectionOf(choices, seed),
  };
  return { row, f1 };
}

export function findingsOf(
  trials: readonly SelectionTrial[],
  scores: Scores["of"],
  options: MetricOptions,
): VerifierFindings {
  const measured = trials.map((trial) => ({ trial, ...measure(trial, scores, options) }));
  const estimates = measured.filter(({ trial }) => trial.questions.flat().some(isLabelled)).map(({ f1 }) => f1);
  // A mean that quietly left a subset out would pass for the benchmark's.
  const isWhole = estimates.length > 0 && !estimates.includes(undefined);
  return {
    ...f1Of(isWhole ? averaged(estimates as Estimate[]) : undefined),
    rows: measured.map(({ row }) => row),
    notes: [
      ...measured.flatMap(({ trial, row }) => notesOn(trial, row)),
      ...(estimates.length > 1 && !isWhole ? ["No mean F1: a set with step labels has no F1."] : []),
    ],
  };
}
