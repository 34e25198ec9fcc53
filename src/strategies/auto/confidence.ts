/** How likely a vote's winner is to be right. */

import type { Task } from "../../runtime/prompt.js";
import type { Candidate, Outcome } from "../../runtime/result.js";
import { mean } from "../../stats/mean.js";
import { sigmoid } from "../../stats/sigmoid.js";
import { isKept } from "../vote.js";
import { CONFIDENCE_FEATURES, type ConfidenceFeature, DEFAULT_POLICY, type Policy, type PolicyFit } from "./policy.js";
import { voteStatesOf } from "./vote-state.js";

export type ConfidenceFeatures = Record<ConfidenceFeature, number>;

/** The mean of a score over the samples that have it. */
export function meanScore(samples: readonly Pick<Candidate, "scores">[], name: string): number | undefined {
  const known = samples.flatMap(({ scores }) => scores[name] ?? []);
  return known.length === 0 ? undefined : mean(known);
}

/** The confidence features of each part of the answer, and the number of choices for that part where it is known. */
export function confidenceFeaturesOf(
  task: Task,
  outcome: Outcome,
  usual: Policy["usual"],
): { features: ConfidenceFeatures; choices: number | undefined }[] {
  const voters = (outcome.candidates ?? []).filter(isKept);
  const winner = outcome.answer === null ? undefined : task.key(outcome.answer);
  const behind = voters.filter(({ answer }) => answer !== null && task.key(answer) === winner);
  const rating = meanScore(behind, "verifier") ?? 0.5;
  const shared = {
    length: Math.log(Math.max(1, mean(voters.map(({ tokens }) => tokens))) / usual.tokens),
    selfCertainty: (meanScore(behind, "selfCertainty") ?? usual.selfCertainty) - usual.selfCertainty,
    verifier: Math.log((rating + 0.01) / (1.01 - rating)),
  };
  return voteStatesOf(task, outcome).map(({ leader, runnerUp, samples, choices }) => {
    const lead = Math.log((leader + 1) / (runnerUp + 1));
    const share = Math.log((leader + 1) / (samples - leader + 1));
    return { features: { base: 1, lead, share, ...shared }, choices };
  });
}

export function probabilityOf(features: ConfidenceFeatures, by: Policy["confidence"]): number {
  let logOdds = 0;
  for (const feature of CONFIDENCE_FEATURES) logOdds += by[feature] * features[feature];
  return sigmoid(logOdds);
}

/** Caps the confidence on an untuned task, because a model can make the same error in every sample. */
const MAX_UNTUNED = 0.85;

/**
 * The confidence without a tuned policy. With k choices, random guesses agree 1 time in k, so the excess over 1/k is
 * reduced by that share.
 */
export function untunedProbability(
  features: ConfidenceFeatures,
  choices = Number.POSITIVE_INFINITY,
  by = DEFAULT_POLICY.confidence,
): number {
  const probability = Math.min(MAX_UNTUNED, probabilityOf(features, by));
  const guess = 1 / Math.max(2, choices);
  return probability - guess * Math.max(0, probability - guess);
}

/**
 * The lowest probability over the answer's parts, or null if no part can be voted on. A tuned policy needs no
 * correction for chance agreement, which its training data already included.
 */
export function confidenceOf(task: Task, outcome: Outcome, policy: Policy, fit: PolicyFit): number | null {
  const probabilities = confidenceFeaturesOf(task, outcome, policy.usual).map(({ features, choices }) =>
    fit === "untuned" ? untunedProbability(features, choices) : probabilityOf(features, policy.confidence),
  );
  return probabilities.length === 0 ? null : probabilities.reduce((a, b) => Math.min(a, b));
}
