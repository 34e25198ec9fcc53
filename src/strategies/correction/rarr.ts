/**
 * Research and revise: write queries about a reply, take the best passage for each, and edit the reply only where a
 * passage goes against it. Gao et al., "RARR", arXiv 2210.08726. They edit once for each such passage, and refuse
 * large edits so as to preserve a long text. Our answers are short, so we weigh the passages and then revise once.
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
import { Unusable } from "./review.js";
import { nothingFound, searchForEvidence } from "./searching.js";

export const rarr: StrategyDefinition<CorrectionOptions & { queries: number }> = {
  name: "rarr",
  family: "correction",
  summary: "Search for evidence, and revise only where it goes against the reply",
  size: roundCount(1),
  options: {
    queries: { summary: "the most search queries", default: 2, min: 1, max: 16, whole: true },
    ...CORRECTION_OPTIONS,
  },
  needs: ({ n, queries }) => correctionNeeds(n * (queries + 2), { callsTools: true }),
  tools: () => ["search"],
  run: correcting("rarr", (_run, { queries }) => ({
    async runRound(review) {
      const passages = new Set((await searchForEvidence(review, queries)).flatMap((found) => found.slice(0, 1)));
      if (passages.size === 0) throw nothingFound();
      const against: string[] = [];
      let unread: Unusable | undefined;
      for (const notes of passages) {
        try {
          const { verdict, text } = await review.judge("weigh", { notes, share: 1 / 4 });
          if (verdict === "wrong" || review.draft.answer === null) against.push(`${notes}\n${text}`);
        } catch (error) {
          if (!(error instanceof Unusable) || error.ending !== "kept") throw error;
          unread = error;
        }
      }
      if (against.length > 0) return review.revise(against.join("\n"));
      if (unread) throw unread;
      return ACCEPTED;
    },
  })),
};
