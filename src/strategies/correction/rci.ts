/**
 * Recursive criticism and improvement: ask for the faults of a reply, then for a better one. Kim et al., "Language
 * Models can Solve Computer Tasks", arXiv 2303.17491. The benchmark of Tie et al., arXiv 2510.16062, stops the loop
 * when the answer equals the gold one. We never look, so every round runs.
 */
import type { StrategyDefinition } from "../definition.js";
import { CORRECTION_OPTIONS, type CorrectionOptions, correcting, correctionNeeds, roundCount } from "./loop.js";

export const rci: StrategyDefinition<CorrectionOptions> = {
  name: "rci",
  family: "correction",
  summary: "Criticise the reply, then revise it",
  size: roundCount(1),
  options: CORRECTION_OPTIONS,
  needs: ({ n }) => correctionNeeds(2 * n),
  run: correcting("rci", () => ({ runRound: async (review) => review.revise(await review.ask("critique")) })),
};
