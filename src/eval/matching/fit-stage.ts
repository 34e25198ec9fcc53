/** What is fitted to one stage: the weights of its signals, and for `direct` a correction of its labels. */

import { mean } from "../../stats/mean.js";
import { MAX_COEFFICIENT } from "../../strategies/auto/policy.js";
import {
  featureOf,
  type SignalWeights,
  STAGE_SIGNALS,
  type StageSignal,
  type Sureness,
} from "../../strategies/cascade/sureness.js";
import { correctedDistribution } from "../../strategies/labels/correction.js";
import { likeliestLabel } from "../../strategies/labels/outcome.js";
import { fitLabelCorrection } from "../tuning/label-bias.js";
import { minimise, type Prior } from "../tuning/minimise.js";
import type { RecordedStage, StageAnswer } from "./trial.js";

/** Each signal is expected to help, so a few questions cannot turn it round. */
const PRIORS: Record<StageSignal, Prior> = {
  probability: { mean: 0.3, spread: 0.3 },
  agreement: { mean: 4, spread: 2 },
  earlier: { mean: 1.5, spread: 1 },
  verifier: { mean: 0.5, spread: 0.5 },
  confidence: { mean: 0.5, spread: 0.5 },
  meanLogprob: { mean: 0.5, spread: 1 },
};
const BASE: Prior = { mean: 1, spread: 3 };
/** An answer that lacks a signal with a weight is handed on, so few may lack it. */
const MIN_PRESENT = 0.9;

/** A vote's confidence is its agreement, and `direct`'s its probability. A one-token reply's mean is that too. */
export function signalsIn(all: readonly Sureness[]): StageSignal[] {
  const says = (signal: StageSignal): boolean => {
    const values = all.flatMap((one) => one[signal] ?? []);
    return values.length >= MIN_PRESENT * all.length && values.length > 0;
  };
  const repeats = (one: Sureness): boolean =>
    [one.agreement, one.probability].some((other) => Math.abs((other ?? -1) - (one.confidence ?? 0)) < 1e-9);
  return STAGE_SIGNALS.filter((signal) => says(signal) && !(signal === "confidence" && all.every(repeats)));
}

/** A logistic regression of `isGood` on the signals. */
export function fitWeights(cases: readonly { sureness: Sureness; isGood: boolean }[]): SignalWeights {
  const signals = signalsIn(cases.map(({ sureness }) => sureness));
  const whole = cases.filter(({ sureness }) => signals.every((signal) => sureness[signal] !== undefined));
  const columns = signals.map((signal) => whole.map(({ sureness }) => featureOf(signal, sureness[signal] as number)));
  // Centred, so that the base and the weights can be searched one at a time.
  const centres = columns.map(mean);
  const loss = (values: Record<StageSignal | "base", number>): number => {
    const weights = signals.map((signal) => values[signal]);
    let total = 0;
    for (let row = 0; row < whole.length; row++) {
      let odds = values.base;
      for (let at = 0; at < weights.length; at++)
        odds += (weights[at] as number) * (((columns[at] as number[])[row] as number) - (centres[at] as number));
      total += Math.log1p(Math.exp(whole[row]?.isGood ? -odds : odds));
    }
    return total;
  };
  const priors = { base: BASE, ...Object.fromEntries(signals.map((signal) => [signal, PRIORS[signal]])) };
  const fitted = minimise(priors as Record<StageSignal | "base", Prior>, loss, MAX_COEFFICIENT);
  const shift = signals.reduce((sum, signal, at) => sum + fitted[signal] * (centres[at] as number), 0);
  return { ...fitted, base: Number((fitted.base - shift).toFixed(3)) };
}

const probabilitiesOf = (labels: NonNullable<StageAnswer["labels"]>): Record<string, number> =>
  Object.fromEntries(Object.entries(labels).map(([label, { probability }]) => [label, probability]));

/** The stage with its bias toward some labels corrected, toward the gold answers or else the reference's. */
export function withLabelsFitted(stage: RecordedStage, reference: RecordedStage, on: readonly number[]): RecordedStage {
  const cases = on.flatMap((question) => {
    const { labels } = stage.answers[question] as StageAnswer;
    const wanted = reference.answers[question]?.key;
    const [target] =
      Object.entries(labels ?? {}).find(([, { key, mark }]) => (mark ?? Number(key === wanted)) === 1) ?? [];
    return labels && target !== undefined ? { distribution: probabilitiesOf(labels), target } : [];
  });
  if (cases.length === 0) return stage;
  const labels = fitLabelCorrection(cases);
  const answers = stage.answers.map((answer): StageAnswer => {
    if (!answer.labels) return answer;
    const [label, probability] = likeliestLabel(correctedDistribution(probabilitiesOf(answer.labels), labels));
    const { key = null, mark } = answer.labels[label] ?? {};
    return { ...answer, key, mark, sureness: { ...answer.sureness, probability, confidence: probability } };
  });
  return { ...stage, labels, answers };
}
