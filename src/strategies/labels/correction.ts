/**
 * Corrects a model's bias toward some labels: each label's log-probability is scaled, and has an offset added. That is
 * the calibration of Zhao et al., "Calibrate Before Use", arXiv 2102.09690. They take the offsets from an empty input;
 * `tune` fits them, and the scale, to the user's questions.
 */

import { sum } from "../../stats/mean.js";

export interface LabelCorrection {
  scale: number;
  /** In log-odds. A label that is not here has 0. */
  bias: Record<string, number>;
}

export function correctedDistribution(
  distribution: Readonly<Record<string, number>>,
  { scale, bias }: LabelCorrection,
): Record<string, number> {
  const labels = Object.entries(distribution);
  // A policy holds for its choices in any letter case.
  const offsets = new Map(Object.entries(bias));
  const inLowerCase = new Map([...offsets].map(([label, offset]) => [label.toLowerCase(), offset]));
  const offsetOf = (label: string): number => offsets.get(label) ?? inLowerCase.get(label.toLowerCase()) ?? 0;
  const logits = labels.map(([label, p]) => scale * Math.log(p) + offsetOf(label));
  const highest = Math.max(...logits);
  const weights = logits.map((logit) => Math.exp(logit - highest));
  const total = sum(weights);
  return Object.fromEntries(labels.map(([label], index) => [label, (weights[index] as number) / total]));
}
