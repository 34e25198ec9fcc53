/**
 * Recursive criticism and improvement: ask for the faults of a reply, then for a better one. Kim et al., "Language
 * Models can Solve Computer Tasks", arXiv 2303.17491. The benchmark of Tie et al., arXiv 2510.16062, stops the loop
 * when the answer equals the gold one. We never look, so every round runs.
 */
import { correction } from "./loop.js";

export const rci = correction({
  name: "rci",
  summary: "Criticise the reply, then revise it",
  rounds: 1,
  replies: () => 2,
  begin: () => async (review) => review.revise(await review.ask("critique")),
});
