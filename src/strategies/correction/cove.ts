/**
 * Chain of verification: plan questions that would test a reply, answer each where the reply cannot be seen and so
 * cannot be copied, and revise in their light. Dhuliawala et al., arXiv 2309.11495; this is their factored variant.
 * We cap the number of checks and answer them at once.
 */

import { countOption } from "../definition.js";
import { type CorrectionOptions, correction } from "./loop.js";
import { readQuestions } from "./reading.js";
import { type Review, Unusable } from "./review.js";

/** Every check is awaited, even after one has failed, so that the trace holds all that was paid for. */
async function answerChecks(review: Review, checks: readonly string[]): Promise<string[]> {
  const asked = checks.map((check) => review.ask("check", { check, fresh: true, share: 1 / 4 }));
  const settled = await Promise.allSettled(asked);
  return settled.flatMap((one, index) => {
    if (one.status === "fulfilled") return `${checks[index]} ${one.value}`;
    if (one.reason instanceof Unusable && one.reason.ending === "kept") return [];
    throw one.reason;
  });
}

export const cove = correction<CorrectionOptions & { checks: number }>({
  name: "cove",
  summary: "Ask questions that test the reply, answer them afresh, then revise",
  rounds: 1,
  options: { checks: countOption("the most check questions", 16, 3) },
  replies: ({ checks }) => checks + 2,
  begin:
    ({ checks: count }) =>
    async (review) => {
      const plan = await review.ask("plan", { count, opening: "1. What", stop: [`\n${count + 1}.`] });
      const checks = readQuestions(plan).slice(0, count);
      if (checks.length === 0) throw new Unusable("no check question could be read");
      const answered = await answerChecks(review, checks);
      if (answered.length === 0) throw new Unusable("no check question was answered");
      return review.revise(answered.join("\n"));
    },
});
