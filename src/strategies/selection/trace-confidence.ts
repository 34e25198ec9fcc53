/** DeepConf's measures, from each token's confidence. */
import { mean } from "../../stats/mean.js";

export const TRACE_SCORES = ["lowest", "mean", "tail", "bottom"] as const;
export type TraceScore = (typeof TRACE_SCORES)[number];

/** Takes one confidence a call and gives the mean of the last `window`, or undefined until there are that many. */
export function slidingMean(window: number): (confidence: number) => number | undefined {
  const seen: number[] = [];
  let sum = 0;
  return (confidence) => {
    sum += confidence - (seen[seen.length - window] ?? 0);
    return seen.push(confidence) < window ? undefined : sum / window;
  };
}

/** The mean of every window. A trace shorter than the window is one group. */
export function groupsOf(confidences: readonly number[], window: number): number[] {
  if (confidences.length <= window) return [mean(confidences)];
  return confidences.map(slidingMean(window)).slice(window - 1) as number[];
}

/** The mean over all tokens, the last window (`tail`), the `lowest` window, or the `bottom` share of the windows. */
export function traceScore(confidences: readonly number[], kind: TraceScore, window: number, bottom = 0.1): number {
  if (kind === "mean") return mean(confidences);
  if (kind === "tail") return mean(confidences.slice(-window));
  const groups = groupsOf(confidences, window);
  if (kind === "lowest") return groups.reduce((lowest, group) => Math.min(lowest, group));
  return mean(groups.sort((a, b) => a - b).slice(0, Math.max(1, Math.floor(bottom * groups.length))));
}
