/** Fits the correction of `direct`'s labels, and tests that fitting on questions that it has not seen. */

import type { ModelNames } from "../../session/named-model.js";
import { taskNameOf } from "../../session/policy-fit.js";
import { bootstrap, intervalOf, paired, type Statistic } from "../../stats/bootstrap.js";
import { calibrationError, type Forecast } from "../../stats/calibration.js";
import type { Interval } from "../../stats/interval.js";
import type { TunedOn } from "../../strategies/auto/policy.js";
import { correctedDistribution, type LabelCorrection } from "../../strategies/labels/correction.js";
import { likeliestLabel } from "../../strategies/labels/outcome.js";
import { percent } from "../../support/format.js";
import { groupBy } from "../../support/group-by.js";
import { randomStream } from "../../support/random.js";
import { quote } from "../../support/suggest.js";
import { EVAL_DEFAULTS } from "../option-rows.js";
import { fitLabelCorrection, type LabelCase } from "./label-bias.js";
import type { LabelRow } from "./label-rows.js";
import { DEFAULT_FOLDS, foldsOf, type TuneOptions, whyTooFew } from "./tune.js";
import { roughnessOf } from "./warnings.js";

export interface ChoiceFigures {
  accuracy: Interval;
  calibrationError: Interval;
  brier: Interval;
}

export interface LabelTuning {
  /** Fitted to all the questions. */
  correction: LabelCorrection;
  tunedOn: Required<TunedOn>;
  questions: number;
  folds: number;
  /** `gain` is the rise in accuracy, and the fall in the Brier score, paired by question. */
  heldOut: { before: ChoiceFigures; after: ChoiceFigures; gain: Pick<ChoiceFigures, "accuracy" | "brier"> };
  warnings: string[];
}

const RESAMPLES = 500;
/** Below this, odds of 20 to 1 come out at under 7 to 6. */
const WEAK_SCALE = 0.05;

const scoresIn = (forecasts: readonly Forecast[]): number[] => forecasts.map(({ score }) => score);
const errorsIn = (forecasts: readonly Forecast[]): number[] =>
  forecasts.map(({ confidence, score }) => (confidence - score) ** 2);
const meanWithInterval = (values: readonly number[], quantity?: Statistic): Interval =>
  intervalOf(bootstrap(values, randomStream(0), quantity));

function forecastOf({ distribution, target }: LabelCase): Forecast {
  const [label, confidence] = likeliestLabel(distribution);
  return { confidence, score: Number(label === target) };
}

function figuresOf(forecasts: readonly Forecast[]): ChoiceFigures {
  const random = randomStream(0);
  const draw = (): Forecast => forecasts[Math.floor(random() * forecasts.length)] as Forecast;
  const resampled = new Float64Array(RESAMPLES).map(() => calibrationError(forecasts.map(draw)) as number);
  return {
    accuracy: meanWithInterval(scoresIn(forecasts), "share"),
    calibrationError: intervalOf({ value: calibrationError(forecasts) as number, resampled }),
    brier: meanWithInterval(errorsIn(forecasts)),
  };
}

function heldOutOn(cases: readonly LabelCase[], foldOf: readonly number[]): LabelTuning["heldOut"] {
  const fits = new Map(
    [...new Set(foldOf)].map((fold) => [fold, fitLabelCorrection(cases.filter((_, at) => foldOf[at] !== fold))]),
  );
  const before = cases.map(forecastOf);
  const after = cases.map(({ distribution, target }, at) => {
    const correction = fits.get(foldOf[at] as number) as LabelCorrection;
    return forecastOf({ distribution: correctedDistribution(distribution, correction), target });
  });
  const gain = {
    accuracy: meanWithInterval(paired(scoresIn(after), scoresIn(before)), "change"),
    brier: meanWithInterval(paired(errorsIn(before), errorsIn(after))),
  };
  return { before: figuresOf(before), after: figuresOf(after), gain };
}

function labelWarnings(cases: readonly LabelCase[], { scale, bias }: LabelCorrection, leftOut: number): string[] {
  const targets = groupBy(cases, ({ target }) => target);
  const [unseen, ...others] = Object.keys(bias).filter((label) => !targets.has(label));
  const more = others.length > 0 ? ` or ${others.length} more of the choices` : "";
  return [
    scale < WEAK_SCALE &&
      "The model's probabilities say next to nothing of the right choice. Try a larger model, or a strategy that reasons.",
    leftOut > 0 &&
      `${percent(leftOut / (leftOut + cases.length))} of the gold answers are none of the choices, and were left out.`,
    unseen !== undefined &&
      `No gold answer is ${quote(unseen)}${more}, so the policy will seldom choose that. Add questions.`,
  ].filter((warning) => warning !== false);
}

/** Gives the reason where the rows allow no correction. With rows of several models, `model` names the one to take. */
export function tuneLabels(
  all: readonly LabelRow[],
  { seed = EVAL_DEFAULTS.seed, folds = DEFAULT_FOLDS, model }: TuneOptions,
  names: ModelNames,
): LabelTuning | string {
  const byModel = groupBy(all, (row) => row.model);
  const rows = byModel.size === 1 ? all : byModel.get(model ?? "");
  if (!rows) {
    const models = [...byModel.keys()].map((name) => quote(name)).join(", ");
    return `A bias toward a label is one model's, and direct ran on ${models}. Name one with --model.`;
  }
  const cases = rows.filter((row): row is LabelRow & LabelCase => row.target !== undefined);
  if (cases.length === 0) return "No gold answer is one of the choices. Check the gold answers and --choices.";
  const questions = new Set(cases.map(({ identity }) => identity)).size;
  const tooFew = whyTooFew(questions, folds);
  if (tooFew) return tooFew;

  const correction = fitLabelCorrection(cases);
  const called = [...cases.map((one) => one.model), ...(model ? [model] : [])];
  const models = [...new Set(called)].flatMap((name) => [name, names(name).model || name]);
  const tasks = cases.map(({ distribution }) => taskNameOf({ type: "choice", choices: Object.keys(distribution) }, {}));
  return {
    correction,
    tunedOn: { models: [...new Set(models)], tasks: [...new Set(tasks)] },
    ...{ questions, folds, heldOut: heldOutOn(cases, foldsOf(cases, folds, seed)) },
    warnings: [labelWarnings(cases, correction, rows.length - cases.length), roughnessOf(questions) ?? []].flat(),
  };
}
