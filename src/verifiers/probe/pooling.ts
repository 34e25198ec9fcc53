/** From a step's tokens to the numbers that the heads see. */
import type { Step } from "../../core/steps.js";

/** After the states: the number of tokens, their summed logprob and self-certainty, and their lowest logprob. */
const TAIL = 4;

/** One step's tokens, summed. Sums are what is stored, since any pooling can be made from them. */
export type StepSums = Float32Array;

export const sumsLength = (stateLength: number): number => stateLength + TAIL;

export function sumsOf({ tokens }: Pick<Step, "tokens">, stateLength: number): StepSums {
  const sums = new Float32Array(sumsLength(stateLength));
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
