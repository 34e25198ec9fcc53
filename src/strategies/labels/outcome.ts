/** An outcome whose answer is the likeliest label of a distribution. */

import { ANSWER_CUE } from "../../runtime/prompt.js";
import type { Candidate, Outcome } from "../../runtime/result.js";
import { correctedDistribution, type LabelCorrection } from "./correction.js";

/** Of labels that are equally likely, `preferred` wins, and else the first. */
export function likeliestLabel(
  distribution: Readonly<Record<string, number>>,
  preferred?: string | null,
): [label: string, probability: number] {
  return Object.entries(distribution).reduce((best, next) =>
    next[1] > best[1] || (next[1] === best[1] && next[0] === preferred) ? next : best,
  );
}

/** The sample keeps its own words where they state that label. */
export function labelOutcome(sample: Candidate, distribution: Record<string, number>): Outcome {
  const [answer, confidence] = likeliestLabel(distribution, sample.answer);
  const text = sample.answer === answer ? sample.text : `${ANSWER_CUE} ${answer}`;
  const scores = { ...sample.scores, answerLogprob: Math.log(confidence) };
  return {
    answer,
    text,
    model: sample.model,
    thinking: sample.thinking,
    confidence,
    confidenceKind: "estimated",
    tally: [{ answer, count: 1, weight: 1 }],
    distribution,
    candidates: [{ ...sample, answer, text, status: "finished", scores }],
  };
}

/** An outcome with no distribution is left as it is. The confidence keeps its kind. */
export function withLabelCorrection(outcome: Outcome, correction: LabelCorrection): Outcome {
  const { distribution, answer, text, model, thinking, confidenceKind = "estimated" } = outcome;
  if (!distribution) return outcome;
  const sample = outcome.candidates?.[0] ?? {
    model,
    text,
    thinking,
    answer,
    tokens: 0,
    status: "finished",
    scores: {},
  };
  return { ...outcome, ...labelOutcome(sample, correctedDistribution(distribution, correction)), confidenceKind };
}
