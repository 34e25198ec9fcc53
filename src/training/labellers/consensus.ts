/**
 * Keeps a label only where a judge and rollouts put the first error in the same place, as for Qwen2.5-Math-PRM (Zhang
 * et al., 2025, arXiv 2501.07301). We buy no rollouts where the judge's reply cannot be read.
 */
import { totalOf } from "../bill.js";
import type { Labeller } from "../worked.js";

export function consensusOf(judge: Labeller, rollouts: Labeller): Labeller {
  return {
    id: `consensus of ${judge.id} and ${rollouts.id}`,
    unit: "tokens",
    check: rollouts.check,
    mostTokens: (worked) => judge.mostTokens(worked) + rollouts.mostTokens(worked),
    async label(worked) {
      rollouts.check(worked);
      const judged = await judge.label(worked);
      if (judged.verdict === null) return judged;
      const rolled = await rollouts.label(worked);
      return { verdict: judged.verdict === rolled.verdict ? judged.verdict : null, ...totalOf([judged, rolled]) };
    },
  };
}
