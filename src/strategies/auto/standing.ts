/** Where a vote stands, and how likely its winner is to be right. */
import { mean } from "../../core/mean.js";
import type { Task } from "../../core/prompt.js";
import type { Candidate, FieldVote, Outcome } from "../../core/result.js";
import { isKept } from "../vote.js";
import { CLUES, type Clue, type Policy } from "./policy.js";
import { isProseField, proseAnswers } from "./prose.js";
import type { Contest } from "./worth.js";

function contestOf(weights: readonly number[], samples: number): Contest {
  const [leader = 0, runnerUp = 0] = weights.toSorted((a, b) => b - a);
  return { leader, runnerUp, samples };
}

const weightsIn = (groups: readonly { weight: number }[]): number[] => groups.map(({ weight }) => weight);

const votedFields = ({ fields = {} }: Outcome): FieldVote[] =>
  Object.values(fields).filter((field) => !isProseField(field));

/** The weight of all the prose together, and then that of each other answer. */
function sidesOf(task: Task, outcome: Outcome): [number, ...number[]] {
  const { tally = [] } = outcome;
  const prose = proseAnswers(task, outcome);
  const proseWeight = tally.reduce((sum, { answer, weight }) => sum + (prose.has(answer) ? weight : 0), 0);
  return [proseWeight, ...weightsIn(tally.filter(({ answer }) => !prose.has(answer)))];
}

/** One for each field of a typed answer, or else one. Prose is one side: more of it would settle nothing. */
export function contestsOf(task: Task, outcome: Outcome): Contest[] {
  const voters = (outcome.candidates ?? []).filter(isKept).length;
  const byField = votedFields(outcome).map((field) => contestOf(weightsIn(field.tally), voters));
  return byField.length > 0 ? byField : [contestOf(sidesOf(task, outcome), voters)];
}

/** Many different replies led as one side, which says nothing of the one among them that won. */
export function isLedByProse(task: Task, outcome: Outcome): boolean {
  if (votedFields(outcome).length > 0) return false;
  // Replies in words, however short, may together beat a call that outweighs each.
  if (task.prompt.tools?.length && outcome.answer !== outcome.tally?.[0]?.answer) return true;
  const [prose, ...others] = sidesOf(task, outcome);
  return others.every((weight) => weight <= prose);
}

/** The mean of a score over the samples that have it. */
export function meanScore(samples: readonly Pick<Candidate, "scores">[], name: string): number | undefined {
  const known = samples.flatMap(({ scores }) => scores[name] ?? []);
  return known.length === 0 ? undefined : mean(known);
}

/** What speaks for an outcome's answer. A typed answer is as sure as its least agreed field. */
export function cluesOf(task: Task, outcome: Outcome, usual: Policy["usual"]): Record<Clue, number> {
  const voters = (outcome.candidates ?? []).filter(isKept);
  const { leader, runnerUp, samples } = contestsOf(task, outcome).reduce((a, b) => (b.leader < a.leader ? b : a));
  const winner = outcome.answer === null ? undefined : task.key(outcome.answer);
  const behind = voters.filter(({ answer }) => answer !== null && task.key(answer) === winner);
  const rating = meanScore(behind, "verifier") ?? 0.5;
  return {
    base: 1,
    lead: Math.log((leader + 1) / (runnerUp + 1)),
    share: Math.log((leader + 1) / (samples - leader + 1)),
    length: Math.log(Math.max(1, mean(voters.map(({ tokens }) => tokens))) / usual.tokens),
    selfCertainty: (meanScore(behind, "selfCertainty") ?? usual.selfCertainty) - usual.selfCertainty,
    verifier: Math.log((rating + 0.01) / (1.01 - rating)),
  };
}

export function chanceOf(clues: Record<Clue, number>, by: Policy["confidence"]): number {
  let logOdds = 0;
  for (const clue of CLUES) logOdds += by[clue] * clues[clue];
  return 1 / (1 + Math.exp(-logOdds));
}
