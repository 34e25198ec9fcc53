import type { TokenSignals } from "./model.js";

/** The name under which each signal's mean is reported. */
export const SCORE_NAMES = {
  logprob: "meanLogprob",
  selfCertainty: "selfCertainty",
  topConfidence: "topConfidence",
  deep: "deepThinkingRatio",
} as const;

export type AveragedSignal = keyof typeof SCORE_NAMES;

/** The mean over the tokens that carry the signal; undefined when none does. */
function meanSignal(tokens: readonly TokenSignals[], name: AveragedSignal): number | undefined {
  let sum = 0;
  let count = 0;
  for (const token of tokens) {
    const value = token[name];
    if (value === undefined) continue;
    sum += Number(value);
    count++;
  }
  return count === 0 ? undefined : sum / count;
}

export function scoresOf(tokens: readonly TokenSignals[]): Record<string, number> {
  const scores: Record<string, number> = {};
  for (const [signal, name] of Object.entries(SCORE_NAMES)) {
    const mean = meanSignal(tokens, signal as AveragedSignal);
    if (mean !== undefined) scores[name] = mean;
  }
  return scores;
}
