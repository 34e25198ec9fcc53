/** The state of a vote: the weight behind the leading answer and behind the runner-up. */
import type { Margin } from "../../runtime/ballot.js";
import type { Task } from "../../runtime/prompt.js";
import { type Candidate, isWithheld, type Outcome } from "../../runtime/result.js";
import { isKept } from "../vote.js";

/** One part of an answer against its strongest rival, among all the samples that vote. */
export interface VoteState extends Margin {
  /** Includes those without an answer. Weights average 1 a sample, so this is on the scale of `leader`. */
  samples: number;
}

/** Free text or a refusal, which no other sample will match exactly, so that voting on it is pointless. */
export function isProse(task: Task, candidate: Candidate): boolean {
  const { text, answer, toolCalls } = candidate;
  // A pool may hold a reply only as its answer.
  return isWithheld(candidate) || (!toolCalls && task.isProse?.(text || (answer ?? "")) === true);
}

/**
 * Prose replies are pooled as one rival of the stated answers. If they outweigh the winner there is no margin, as they
 * do not agree with each other.
 */
function marginsInTally(task: Task, { answer, tally = [], candidates = [] }: Outcome): Margin[] {
  const prose = new Set(candidates.filter((one) => isProse(task, one)).map((one) => one.answer));
  const stated = tally.filter((entry) => !prose.has(entry.answer));
  const proseWeight = tally.reduce((sum, entry) => sum + (prose.has(entry.answer) ? entry.weight : 0), 0);
  const winner = stated.find((entry) => entry.answer === answer);
  if (!winner || winner.weight <= proseWeight) return [];
  const runnerUp = Math.max(proseWeight, stated.find((entry) => entry !== winner)?.weight ?? 0);
  return [{ leader: winner.weight, runnerUp, choices: task.choiceCount }];
}

/** One for each part that samples can agree on. None where there is no answer, or only prose. */
export function voteStatesOf(task: Task, outcome: Outcome): VoteState[] {
  const samples = (outcome.candidates ?? []).filter(isKept).length;
  return (outcome.margins ?? marginsInTally(task, outcome)).map((margin) => ({ ...margin, samples }));
}

/**
 * The votes that more samples could settle, which excludes free-text fields. Each is ordered with the heavier side as
 * `leader`, because a record's chosen value may trail another.
 */
export function openVotesOf(task: Task, outcome: Outcome): VoteState[] {
  return voteStatesOf(task, outcome)
    .filter(({ isWording }) => !isWording)
    .map(({ leader: held, runnerUp: rival, samples }) => ({
      leader: Math.max(held, rival),
      runnerUp: Math.min(held, rival),
      samples,
    }));
}

/** A majority of the samples, and a clear lead. */
export function isSettled({ leader, runnerUp, samples }: VoteState): boolean {
  return leader > 2 * runnerUp + 1 && 2 * leader > samples;
}
