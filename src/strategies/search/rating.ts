/** Scoring a reply, and choosing an answer by the scores. */

import type { Branch, Run } from "../../runtime/branch.js";
import { isLimitReached } from "../../runtime/limits/account.js";
import type { Candidate, Outcome } from "../../runtime/result.js";
import { best, withScore } from "../ranking.js";
import { isKept, vote } from "../vote.js";
import { aggregate, type RatingOptions, scoreOptionsOf } from "./aggregate.js";
import { MIN_TRUSTED_WEIGHT, verifierWeightOf, weightWarnings } from "./verifier-weight.js";

export interface Rating {
  score: number;
  familiarity?: number | undefined;
}

/** Undefined when the run's caps leave the verifier nothing. */
export async function rate(run: Run, branch: Branch, options: RatingOptions): Promise<Rating | undefined> {
  try {
    const steps = await run.score(branch, scoreOptionsOf(options));
    return { score: aggregate(steps, options.agg), familiarity: steps.familiarity };
  } catch (error) {
    if (isLimitReached(error)) return undefined;
    throw error;
  }
}

export function rated(candidate: Candidate, rating: Rating | undefined): Candidate {
  if (!rating) return candidate;
  const scored = withScore(candidate, "verifier", rating.score);
  return rating.familiarity === undefined ? scored : withScore(scored, "familiarity", rating.familiarity);
}

const scoreOf = ({ scores }: Candidate): number => scores.verifier ?? 0;

function ranked(candidates: readonly Candidate[]): Candidate[] {
  return best(candidates.filter(isKept), candidates.length, scoreOf);
}

function warningsOf(voters: readonly Candidate[]): string[] {
  const unscored = voters.filter(({ scores }) => scores.verifier === undefined).length;
  return unscored === 0 ? [] : [`The caps left ${unscored} of ${voters.length} replies unscored; each counts as 0.`];
}

/**
 * The answer whose replies' scores have the largest sum. Each score is raised to the verifier's weight, so with none, or
 * where every score is 0, it is a plain vote.
 */
export function byWeightedVote(run: Run, candidates: Candidate[]): Outcome {
  const voters = ranked(candidates);
  const isInformed = voters.some((voter) => voter.answer !== null && scoreOf(voter) > 0);
  const weight = verifierWeightOf(candidates);
  const outcome = vote(run, candidates, { voters, weight: (voter) => (isInformed ? scoreOf(voter) ** weight : 1) });
  return { ...outcome, warnings: [...warningsOf(voters), ...weightWarnings(weight)] };
}

/** The best-scored reply that has an answer. Its confidence is the share of the replies that agree with it. */
export function byBestScore(run: Run, candidates: Candidate[]): Outcome {
  if (verifierWeightOf(candidates) < MIN_TRUSTED_WEIGHT) return byWeightedVote(run, candidates);
  const voters = ranked(candidates);
  const counted = { ...vote(run, candidates, { voters }), warnings: warningsOf(voters) };
  const winner = voters.find(({ answer }) => answer !== null);
  if (!winner) return counted;
  const { answer, text, thinking, toolCalls } = winner;
  // The winner is the first to vote, so its group carries its spelling.
  const agreeing = counted.tally?.find((group) => group.answer === answer)?.count ?? 1;
  return {
    ...counted,
    answer,
    text,
    thinking,
    toolCalls,
    // One whole reply is chosen, so there is no vote on its fields.
    fields: undefined,
    confidence: voters.length > 1 ? agreeing / voters.length : null,
  };
}
