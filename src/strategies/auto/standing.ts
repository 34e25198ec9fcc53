/** Where a vote stands, and how likely its winner is to be right. */
import { mean } from "../../core/mean.js";
import type { Task } from "../../core/prompt.js";
import type { Candidate, FieldVote, Outcome } from "../../core/result.js";
import { isKept } from "../vote.js";
import { CLUES, type Clue, type Policy } from "./policy.js";
import type { Contest } from "./worth.js";

/** Up to here a reply that is its own answer, such as a name or a label, may well be written twice. */
const LONGEST_LABEL = 40;

/** A reply that states no answer but itself, and that no other will match. */
export function isProse(
  task: Task,
  { answer, text, toolCalls }: Pick<Outcome, "answer" | "text" | "toolCalls">,
): boolean {
  return !toolCalls && !task.prompt.responseFormat && answer === text && text.length > LONGEST_LABEL;
}

/** Such as a schema's field for the reasoning. */
function isProseField({ value, tally }: FieldVote): boolean {
  return typeof value === "string" && value.length > LONGEST_LABEL && tally.every(({ count }) => count === 1);
}

function contestOf(weights: readonly number[], samples: number): Contest {
  const [leader = 0, runnerUp = 0] = weights.toSorted((a, b) => b - a);
  return { leader, runnerUp, samples };
}

/** One for each field of a typed answer, or else one. Prose is one side: more of it would settle nothing. */
export function contestsOf(task: Task, { candidates = [], tally = [], fields = {} }: Outcome): Contest[] {
  const voters = candidates.filter(isKept);
  const weightsIn = (groups: readonly { weight: number }[]): number[] => groups.map(({ weight }) => weight);
  const byField = Object.values(fields)
    .filter((field) => !isProseField(field))
    .map((field) => contestOf(weightsIn(field.tally), voters.length));
  if (byField.length > 0) return byField;
  const prose = new Set(voters.filter((voter) => isProse(task, voter)).map(({ answer }) => answer));
  const proseWeight = tally.reduce((sum, { answer, weight }) => sum + (prose.has(answer) ? weight : 0), 0);
  return [contestOf([proseWeight, ...weightsIn(tally.filter(({ answer }) => !prose.has(answer)))], voters.length)];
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
