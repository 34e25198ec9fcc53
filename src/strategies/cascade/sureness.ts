/** What tells a stage of a cascade whether its answer is sure enough. */

import type { Task } from "../../runtime/prompt.js";
import type { Outcome } from "../../runtime/result.js";
import { mean } from "../../stats/mean.js";
import { sigmoid } from "../../stats/sigmoid.js";
import { defined, omit } from "../../support/pick.js";
import { isKept } from "../vote.js";

/** All but `meanLogprob` run from 0 to 1. docs/cascade.md says what each means. */
export const STAGE_SIGNALS = ["probability", "agreement", "earlier", "verifier", "confidence", "meanLogprob"] as const;
export type StageSignal = (typeof STAGE_SIGNALS)[number];

/** A signal that the stage cannot give is absent. */
export type Sureness = Partial<Record<StageSignal, number>>;

/** The signals that a stage has by itself: all but `earlier`. */
export function surenessOf({ answer, confidence, candidates = [] }: Outcome, key: Task["key"]): Sureness {
  if (answer === null) return {};
  const voters = candidates.filter(isKept);
  const backers = voters.filter((voter) => voter.answer !== null && key(voter.answer) === key(answer));
  const meanOf = (score: string, scale = (value: number): number => value): number | undefined => {
    const values = backers.flatMap(({ scores }) => scores[score] ?? []);
    return values.length > 0 ? mean(values.map(scale)) : undefined;
  };
  return defined({
    probability: meanOf("answerLogprob", Math.exp),
    agreement: voters.length > 1 ? backers.length / voters.length : undefined,
    verifier: meanOf("verifier"),
    confidence: confidence ?? undefined,
    meanLogprob: meanOf("meanLogprob"),
  });
}

/** At temperature 0 the samples are one sample, so nothing that is counted from them says anything. */
export function withoutAgreement(sureness: Sureness, hasDistribution: boolean): Sureness {
  return omit(sureness, hasDistribution ? ["agreement"] : ["agreement", "confidence"]);
}

/** The share of the earlier stages that gave this answer. Answers are given by their keys. */
export function earlierAgreement(key: string | null, earlier: readonly (string | null)[]): number | undefined {
  return key === null || earlier.length === 0 ? undefined : mean(earlier.map((other) => Number(other === key)));
}

/** The least of each signal with which a stage answers. */
export type Minimums = Partial<Record<StageSignal | "fitted", number>>;

/** A logistic model over the signals. */
export type SignalWeights = { base: number } & Sureness;

/** Servers round a near-certain token's logprob to 0. */
const NEAREST_TO_CERTAIN = 1e-9;

function logOdds(chance: number): number {
  const held = Math.min(1 - NEAREST_TO_CERTAIN, Math.max(NEAREST_TO_CERTAIN, chance));
  return Math.log(held / (1 - held));
}

/** Chances crowd near 1 and logprobs near 0, so a weight applies to their logarithms. */
export function featureOf(signal: StageSignal, value: number): number {
  if (signal === "agreement" || signal === "earlier") return value;
  return logOdds(signal === "meanLogprob" ? Math.exp(value) : value);
}

/** Undefined where a signal that has a weight is absent. */
export function fittedChance(weights: SignalWeights, sureness: Sureness): number | undefined {
  let odds = weights.base;
  for (const signal of STAGE_SIGNALS) {
    const [weight, value] = [weights[signal], sureness[signal]];
    if (weight === undefined) continue;
    if (value === undefined) return undefined;
    odds += weight * featureOf(signal, value);
  }
  return sigmoid(odds);
}

/** In doubt it is not: a signal that is absent meets no minimum. */
export function isSure(accept: Minimums, sureness: Minimums): boolean {
  return Object.entries(accept).every(([name, least]) => (sureness[name as keyof Minimums] ?? -Infinity) >= least);
}
