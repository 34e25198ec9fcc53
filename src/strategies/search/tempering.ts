/**
 * Flatten the weights when a few particles would take over early. Giannone et al., "Mitigating Premature
 * Exploitation in Particle-based Monte Carlo for Inference-Time Scaling", arXiv 2510.05825, with the schedules of
 * its_hub. We leave out the paper's look-ahead, as that does.
 */
import { effectiveSize } from "./resampling.js";

export const SCHEDULES = ["none", "ess", "entropy", "base"] as const;
export type Schedule = (typeof SCHEDULES)[number];

/** From 0, where one particle has all the weight, to 1, where all have the same. */
export function normalisedEntropy(shares: readonly number[]): number {
  return -shares.reduce((sum, share) => sum + (share > 0 ? share * Math.log(share) : 0), 0) / Math.log(shares.length);
}

/** `progress` is the round, from 1, as a share of the step limit. */
export function temperatureFor(shares: readonly number[], progress: number, schedule: Schedule): number {
  const spread = effectiveSize(shares) / shares.length;
  if (schedule === "none" || spread >= 0.5 || progress >= 0.5) return 1;
  if (schedule === "base") return 2 - progress;
  if (schedule === "ess") return Math.max(1, (1 - progress) / spread);
  const entropy = normalisedEntropy(shares);
  return Math.max(1, 1 / (entropy + (1 - entropy) * progress));
}
