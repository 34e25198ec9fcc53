/** How much each sample's vote weighs: exp(Σ weight × signal), scaled so that a question's weights average 1. */

import type { Candidate } from "../../runtime/result.js";
import { mean } from "../../stats/mean.js";
import { verifierWeightOf } from "../search/verifier-weight.js";
import { POLICY_SIGNALS, type Policy, type Signal } from "./policy.js";

/** A sample that has ended, with what is known of it besides its answer. */
export interface ObservedSignals {
  candidate: Candidate;
  /** It thought before it replied. */
  thought: boolean;
  /** Its mean self-certainty, or else its mean logprob. */
  certainty?: number | undefined;
  /** Of its first tokens. */
  deepThinkingRatio?: number | undefined;
}

/** Z-scores are clipped here, so that one outlier cannot outvote the rest. */
const MAX_DEVIATIONS = 3;
/** Added to verifier scores before the logarithm, so that a score of 0 does not remove a vote. */
const MIN_SCORE = 0.01;

type Values = readonly (number | undefined)[];

/** A missing value counts as an average one. */
function centred(values: Values): number[] {
  const known = values.filter((value): value is number => Number.isFinite(value));
  const centre = known.length === 0 ? 0 : mean(known);
  return values.map((value) => (Number.isFinite(value) ? (value as number) - centre : 0));
}

function standardised(values: Values): number[] {
  const deviations = centred(values);
  const spread = Math.sqrt(mean(deviations.map((deviation) => deviation ** 2)));
  const clamp = (z: number): number => Math.max(-MAX_DEVIATIONS, Math.min(MAX_DEVIATIONS, z));
  // Equal values may differ by rounding.
  return deviations.map((deviation) => (spread < 1e-9 ? 0 : clamp(deviation / spread)));
}

/** Each signal that some sample has, measured against the other samples, so that no model's scale matters. */
export function signalsOf(samples: readonly ObservedSignals[]): Partial<Record<Signal, number[]>> {
  const thinks = 2 * samples.filter(({ thought }) => thought).length > samples.length;
  const lengths = samples.map(({ candidate }) => Math.log(Math.max(1, candidate.tokens)));
  const signals: Partial<Record<Signal, number[]>> = {
    [thinks ? "thoughtLength" : "replyLength"]: standardised(lengths),
  };
  const add = (signal: Signal, values: Values, scale: (values: Values) => number[]): void => {
    if (values.some((value) => value !== undefined)) signals[signal] = scale(values);
  };
  const scores = samples.map(({ candidate }) => candidate.scores);
  const certainties = samples.map(({ certainty }) => certainty);
  const ratios = samples.map(({ deepThinkingRatio }) => deepThinkingRatio);
  const weight = verifierWeightOf(samples.map(({ candidate }) => candidate));
  const ratings = scores.map(({ verifier }) =>
    verifier === undefined ? verifier : weight * Math.log(verifier + MIN_SCORE),
  );
  add("selfCertainty", certainties, standardised);
  add("deepThinkingRatio", ratios, standardised);
  add("verifier", ratings, centred);
  return signals;
}

/** One for each of `count` samples. They average 1. */
export function weightsOf(signals: ReturnType<typeof signalsOf>, count: number, by: Policy["weights"]): number[] {
  const weights = Array.from({ length: count }, (_, index) => {
    let exponent = 0;
    for (const signal of POLICY_SIGNALS) exponent += by[signal] * (signals[signal]?.[index] ?? 0);
    return Math.exp(exponent);
  });
  const average = mean(weights);
  return weights.map((weight) => weight / average);
}
