/** How likely a vote's winner is to be right. */

import type { Task } from "../../runtime/prompt.js";
import type { Candidate, Outcome } from "../../runtime/result.js";
import { mean } from "../../stats/mean.js";
import { isKept } from "../vote.js";
import { CLUES, type Clue, DEFAULT_POLICY, type Fit, type Policy } from "./policy.js";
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

/** A model can repeat one error for ever, so on an unknown task no agreement is worth more than this. */
const MAX_UNTUNED = 0.85;

/**
 * The chance without a tuned policy. Among k choices two blind guesses agree one time in k, so that share of the
 * agreement is no evidence, and is taken off the lead that the chance has over a blind guess.
 */
export function untunedChance(
  clues: Clues,
  choices = Number.POSITIVE_INFINITY,
  by = DEFAULT_POLICY.confidence,
): number {
  const chance = Math.min(MAX_UNTUNED, chanceOf(clues, by));
  const guess = 1 / Math.max(2, choices);
  return chance - guess * Math.max(0, chance - guess);
}

/**
 * An answer is as sure as its least sure part, and has no confidence where no part can be agreed on. A tuned policy has
 * already met its task's chance agreement.
 */
export function confidenceOf(task: Task, outcome: Outcome, policy: Policy, fit: Fit): number | null {
  const chances = evidenceOf(task, outcome, policy.usual).map(({ clues, choices }) =>
    fit === "untuned" ? untunedChance(clues, choices) : chanceOf(clues, policy.confidence),
  );
  return chances.length === 0 ? null : chances.reduce((a, b) => Math.min(a, b));
}
