/**
 * Research and revise: write queries about a reply, take the best passage for each, and edit the reply only where a
 * passage goes against it. Gao et al., "RARR", arXiv 2210.08726. They edit once for each such passage, and refuse
 * large edits so as to preserve a long text. Our answers are short, so we weigh the passages and then revise once.
 */
import { countOption } from "../definition.js";
import { ACCEPTED, type CorrectionOptions, correction } from "./loop.js";
import { NOTHING_FOUND, Unusable } from "./review.js";

export const rarr = correction<CorrectionOptions & { queries: number }>({
  name: "rarr",
  summary: "Search for evidence, and revise only where it goes against the reply",
  rounds: 1,
  options: { queries: countOption("the most search queries", 16, 2) },
  replies: ({ queries }) => queries + 2,
  tools: () => ["search"],
  begin:
    ({ queries }) =>
    async (review) => {
      const passages = new Set((await review.search(queries)).flatMap((found) => found.slice(0, 1)));
      if (passages.size === 0) throw new Unusable(NOTHING_FOUND);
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
});
