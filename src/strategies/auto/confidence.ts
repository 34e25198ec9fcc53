/** How likely a vote's winner is to be right. */
import { mean } from "../../core/mean.js";
import type { Task } from "../../core/prompt.js";
import type { Candidate, Outcome } from "../../core/result.js";
import { isKept } from "../vote.js";
import { CLUES, type Clue, type Policy } from "./policy.js";
import { standingsOf } from "./standing.js";

export type Clues = Record<Clue, number>;

/** The mean of a score over the samples that have it. */
export function meanScore(samples: readonly Pick<Candidate, "scores">[], name: string): number | undefined {
  const known = samples.flatMap(({ scores }) => scores[name] ?? []);
  return known.length === 0 ? undefined : mean(known);
}

/** What speaks for each part of an outcome's answer, and among how many values that part was chosen. */
export function evidenceOf(
  task: Task,
  outcome: Outcome,
  usual: Policy["usual"],
): { clues: Clues; choices: number | undefined }[] {
  const voters = (outcome.candidates ?? []).filter(isKept);
  const winner = outcome.answer === null ? undefined : task.key(outcome.answer);
  const behind = voters.filter(({ answer }) => answer !== null && task.key(answer) === winner);
  const rating = meanScore(behind, "verifier") ?? 0.5;
  const shared = {
    length: Math.log(Math.max(1, mean(voters.map(({ tokens }) => tokens))) / usual.tokens),
    selfCertainty: (meanScore(behind, "selfCertainty") ?? usual.selfCertainty) - usual.selfCertainty,
    verifier: Math.log((rating + 0.01) / (1.01 - rating)),
  };
  return standingsOf(task, outcome).map(({ leader, runnerUp, samples, choices }) => {
    const lead = Math.log((leader + 1) / (runnerUp + 1));
    const share = Math.log((leader + 1) / (samples - leader + 1));
    return { clues: { base: 1, lead, share, ...shared }, choices };
  });
}

export function chanceOf(clues: Clues, by: Policy["confidence"]): number {
  let logOdds = 0;
  for (const clue of CLUES) logOdds += by[clue] * clues[clue];
  return 1 / (1 + Math.exp(-logOdds));
}

/** An answer is as sure as its least sure part. */
export function weakest(parts: readonly Clues[], by: Policy["confidence"]): Clues {
  return parts.reduce((a, b) => (chanceOf(b, by) < chanceOf(a, by) ? b : a));
}

/**
 * Among k choices two blind guesses agree one time in k, so that much of the agreement is no evidence, as in Cohen's
 * kappa. Disagreement is not made milder.
 */
export function beyondChance(clues: Clues, choices = Number.POSITIVE_INFINITY): Clues {
  const lessened = (clue: number): number => Math.min(clue, clue * (1 - 1 / Math.max(2, choices)));
  return { ...clues, lead: lessened(clues.lead), share: lessened(clues.share) };
}

/** Null where no part can be agreed on. A tuned policy has already met its task's chance agreement. */
export function confidenceOf(task: Task, outcome: Outcome, policy: Policy, isTuned: boolean): number | null {
  const evidence = evidenceOf(task, outcome, policy.usual);
  const parts = evidence.map(({ clues, choices }) => (isTuned ? clues : beyondChance(clues, choices)));
  return parts.length === 0 ? null : chanceOf(weakest(parts, policy.confidence), policy.confidence);
}
