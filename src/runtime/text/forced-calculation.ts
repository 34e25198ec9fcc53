/** A model that was cut off in the middle of a sum may go on with it after the cue for its answer. */

import type { GenerationOrder } from "../live/generation.js";
import type { Task } from "../prompt.js";

/** For a number that is half written when the cut falls due. */
const SPARE_TOKENS = 2;

export const calculates = (text: string): boolean => /\s[-+*/×÷=−](?:\s|$)|\\(?:times|div|cdot)\b/.test(text);

/** Ends a calculation that has not reached its equals sign while there are still tokens to ask for its result. */
export function leaveRoomForResult(tokens: number, { resultCue }: Task): GenerationOrder["watch"] {
  if (!resultCue) return undefined;
  let [written, left] = ["", tokens];
  return ({ text }) => {
    written += text;
    const isDue = --left <= resultCue.tokens + SPARE_TOKENS && !/[\d.,]$/.test(written);
    return isDue && calculates(written) && !written.includes("=") ? "length" : undefined;
  };
}
