/**
 * Give feedback on a reply and refine it, until the feedback finds it right. Madaan et al., "Self-Refine", arXiv
 * 2303.17651. Their maths prompt asserts that there is an error, and their drafts are programs. Ours leaves the verdict
 * open and takes the task's usual reply, and the loop also ends when a revision repeats the answer.
 */
import { ACCEPTED, correction } from "./loop.js";

export const selfRefine = correction({
  name: "self-refine",
  summary: "Give feedback and revise, until the feedback finds no fault",
  rounds: 2,
  replies: () => 2,
  settles: true,
  begin: () => async (review) => {
    const { verdict, text } = await review.judge("feedback");
    return verdict === "right" && review.draft.answer !== null ? ACCEPTED : review.revise(text);
  },
});
