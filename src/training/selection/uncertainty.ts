/**
 * Uncertainty sampling. Duan et al., "Efficient Process Reward Model Training via Active Learning", arXiv 2504.10559.
 * They label every uncertain solution as it streams past. Heads on frozen features are uncertain of most, so we rank
 * those and take the most uncertain first, and we add a random share, which finds confident mistakes.
 */
import { type Random, shuffled } from "../../support/random.js";
import type { StepPrediction } from "../ensemble/predictor.js";

export interface SelectionRules {
  /** A step is aleatorically uncertain when the heads' mean is less sure than this, either way. */
  deltaPred: number;
  /** It is epistemically uncertain when their standard deviation is above this. */
  deltaStd: number;
  /** The share of each round that is drawn at random. */
  randomShare: number;
}

/** The steps up to and with the first that looks wrong: a label says nothing of later ones. */
export function upToFirstError(steps: readonly StepPrediction[]): readonly StepPrediction[] {
  const firstWrong = steps.findIndex(({ mean }) => mean < 0.5);
  return firstWrong < 0 ? steps : steps.slice(0, firstWrong + 1);
}

export function uncertaintyOf(
  steps: readonly StepPrediction[],
  { deltaPred, deltaStd }: Pick<SelectionRules, "deltaPred" | "deltaStd">,
): { aleatoric: boolean; epistemic: boolean } {
  return {
    aleatoric: steps.some(({ mean }) => Math.max(mean, 1 - mean) < deltaPred),
    epistemic: steps.some(({ deviation }) => deviation > deltaStd),
  };
}

/** Avoids dividing by zero where the mean prediction is 0 or 1. */
const MIN_VARIANCE = 1e-3;

/**
 * The heads' variance over the label's Bernoulli variance, summed over steps: to second order, proportional to the BALD
 * score.
 */
function informationGainOf(steps: readonly StepPrediction[]): number {
  return steps.reduce((sum, { mean, deviation }) => sum + deviation ** 2 / (mean * (1 - mean) + MIN_VARIANCE), 0);
}

/** `steps` are those that a label would cover. Empty when no solution is uncertain. */
export function chooseActively<Item extends { steps: readonly StepPrediction[] }>(
  items: readonly Item[],
  count: number,
  rules: SelectionRules,
  random: Random,
): Item[] {
  const uncertain = items
    .filter(({ steps }) => Object.values(uncertaintyOf(steps, rules)).some(Boolean))
    .map((item) => ({ item, gain: informationGainOf(item.steps) }))
    .sort((a, b) => b.gain - a.gain);
  if (uncertain.length === 0) return [];
  const atRandom = Math.floor(count * rules.randomShare + random());
  const chosen = new Set(uncertain.slice(0, count - atRandom).map(({ item }) => item));
  const others = items.filter((item) => !chosen.has(item));
  return [...chosen, ...shuffled(others, random).slice(0, atRandom)];
}
