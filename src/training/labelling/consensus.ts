/**
 * Keeps a label only where a judge and rollouts put the first error in the same place, as for Qwen2.5-Math-PRM (Zhang
 * et al., 2025, arXiv 2501.07301). We skip the rollouts where the judge's reply cannot be read.
 */

import type { Labeller } from "./labeller.js";
import { totalCostOf } from "./labeller.js";

export function consensusOf(judge: Labeller, rollouts: Labeller): Labeller {
  return {
    id: `consensus of ${judge.id} and ${rollouts.id}`,
    unit: "tokens",
    check: rollouts.check,
    maxTokens: (solution) => judge.maxTokens(solution) + rollouts.maxTokens(solution),
    async label(solution) {
      rollouts.check(solution);
      const judged = await judge.label(solution);
      if (judged.verdict === null) return judged;
      const rolled = await rollouts.label(solution);
      return { verdict: judged.verdict === rolled.verdict ? judged.verdict : null, ...totalCostOf([judged, rolled]) };
    },
  };
}
