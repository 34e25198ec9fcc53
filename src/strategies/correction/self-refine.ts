/**
 * Give feedback on a reply and refine it, until the feedback finds it right. Madaan et al., "Self-Refine", arXiv
 * 2303.17651. Their maths prompt asserts that there is an error, and their drafts are programs. Ours leaves the verdict
 * open and takes the task's usual reply, and the loop also ends when a revision repeats the answer.
 */
import type { StrategyDefinition } from "../definition.js";
import {
  ACCEPTED,
  CORRECTION_OPTIONS,
  type CorrectionOptions,
  correcting,
  correctionNeeds,
  roundCount,
} from "./loop.js";

export const selfRefine: StrategyDefinition<CorrectionOptions> = {
  name: "self-refine",
  family: "correction",
  summary: "Give feedback and revise, until the feedback finds no fault",
  size: roundCount(2),
  options: CORRECTION_OPTIONS,
  needs: ({ n }) => correctionNeeds(2 * n),
  run: correcting("self-refine", () => ({
    settles: true,
    async runRound(review) {
      const { verdict, text } = await review.judge("feedback");
      return verdict === "right" && review.draft.answer !== null ? ACCEPTED : review.revise(text);
    },
  })),
};
