/** Pools a step's tokens into the feature vector that the heads take. */
import type { Step } from "../../runtime/text/steps.js";
import { type Backbone, stateLengthOf } from "./backbone.js";

/** After the states: the number of tokens, their summed logprob and self-certainty, and their lowest logprob. */
const SUMMARY_LENGTH = 4;

/** One step's tokens, summed. Sums are what is stored, since any pooling can be made from them. */
export type StepSums = Float32Array;

/** The length of one step's sums. A review doubles it, by appending the sums over the verdict cue. */
export function sumsLength(backbone: Backbone): number {
  return (backbone.prompt === "review" ? 2 : 1) * (stateLengthOf(backbone) + SUMMARY_LENGTH);
}

export function sumsOf({ tokens }: Pick<Step, "tokens">, stateLength: number): StepSums {
  const sums = new Float32Array(stateLength + SUMMARY_LENGTH);
  let [count, logprobs, certainties, lowest] = [0, 0, 0, 0];
  for (const { states, signals } of tokens) {
    logprobs += signals.logprob ?? 0;
    certainties += signals.selfCertainty ?? 0;
    lowest = Math.min(lowest, signals.logprob ?? 0);
    if (!states) continue;
    count += states.count;
    for (let index = 0; index < stateLength; index++) {
      sums[index] = (sums[index] as number) + (states.sum[index] as number);
    }
  }
  sums.set([count, logprobs, certainties, lowest], stateLength);
  return sums;
}

/** After each mean state: the mean logprob, the mean self-certainty, the lowest logprob and the log of the length. */
const halfLength = (stateLength: number): number => stateLength + SUMMARY_LENGTH;

/** A step's features: the means over the reply so far, then those over the step alone. See `featureRows` for a review's. */
export const featureLength = (stateLength: number): number => 2 * halfLength(stateLength);

/** The sums of a reply up to and with `step`. */
export function addedUp(before: StepSums | undefined, step: StepSums): StepSums {
  if (!before) return step;
  const last = step.length - 1;
  return step.map((value, index) =>
    index === last ? Math.min(value, before[index] as number) : value + (before[index] as number),
  );
}

function writeMeans(sums: StepSums, into: Float32Array, at: number): void {
  const stateLength = sums.length - SUMMARY_LENGTH;
  const [count = 0, logprobs = 0, certainties = 0, lowest = 0] = sums.subarray(stateLength);
  const share = 1 / Math.max(1, count);
  for (let index = 0; index < stateLength; index++) into[at + index] = (sums[index] as number) * share;
  into.set([logprobs * share, certainties * share, lowest, Math.log1p(count)], at + stateLength);
}

/** A step that was appended, not written, has no states of its own, and stands for the reply so far. */
export function featuresOf(soFar: StepSums, step: StepSums): Float32Array {
  const stateLength = step.length - SUMMARY_LENGTH;
  const features = new Float32Array(featureLength(stateLength));
  writeMeans(soFar, features, 0);
  writeMeans(step[stateLength] === 0 ? soFar : step, features, halfLength(stateLength));
  return features;
}

/**
 * One row of features for each step. A review has the means over the step and over its cue. It leaves out those over
 * the reply so far, which tell writers apart better than they tell errors.
 */
export function featureRows(steps: readonly StepSums[], { prompt }: Pick<Backbone, "prompt">): Float32Array[] {
  if (prompt === "review") {
    return steps.map((both) => featuresOf(both.subarray(0, both.length / 2), both.subarray(both.length / 2)));
  }
  let soFar: StepSums | undefined;
  return steps.map((step) => {
    soFar = addedUp(soFar, step);
    return featuresOf(soFar, step);
  });
}

/** The scale of each summary statistic, where a whole hidden state has norm 1. */
const SUMMARY_SCALE = 0.1;

/** The standard deviation to which each feature is scaled, so that one L2 strength suits models of any width. */
export function featureScalesOf(stateLength: number): Float32Array {
  return Float32Array.from({ length: featureLength(stateLength) }, (_, index) =>
    index % halfLength(stateLength) < stateLength ? 1 / Math.sqrt(stateLength) : SUMMARY_SCALE,
  );
}
