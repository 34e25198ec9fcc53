/** What tells a stage of a cascade whether its answer is sure enough. */

import type { Task } from "../../runtime/prompt.js";
import type { Outcome } from "../../runtime/result.js";
import { mean } from "../../stats/mean.js";
import { defined } from "../../support/pick.js";
import { isKept } from "../vote.js";

/** All but `meanLogprob` run from 0 to 1. docs/cascade.md says what each means. */
export const STAGE_SIGNALS = ["probability", "agreement", "earlier", "verifier", "confidence", "meanLogprob"] as const;
export type StageSignal = (typeof STAGE_SIGNALS)[number];

/** A signal that the stage cannot give is absent. */
export type Sureness = Partial<Record<StageSignal, number>>;

/** The signals that a stage has by itself: all but `earlier`. */
export function surenessOf({ answer, confidence, candidates = [] }: Outcome, key: Task["key"]): Sureness {
  if (answer === null) return {};
  const voters = candidates.filter(isKept);
  const backers = voters.filter((voter) => voter.answer !== null && key(voter.answer) === key(answer));
  const meanOf = (score: string, scale = (value: number): number => value): number | undefined => {
    const values = backers.flatMap(({ scores }) => scores[score] ?? []);
    return values.length > 0 ? mean(values.map(scale)) : undefined;
  };
  return defined({
    probability: meanOf("answerLogprob", Math.exp),
    agreement: voters.length > 1 ? backers.length / voters.length : undefined,
    verifier: meanOf("verifier"),
    confidence: confidence ?? undefined,
    meanLogprob: meanOf("meanLogprob"),
  });
}
