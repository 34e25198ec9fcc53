/** Where a vote stands. */
import type { Task } from "../../runtime/prompt.js";
import { type Candidate, isWithheld, type Margin, type Outcome } from "../../runtime/result.js";
import { isKept } from "../vote.js";
import type { Contest } from "./worth.js";

/** One part of an answer against its strongest rival, among all the samples that vote. */
export type VoteState = Margin & Contest;

/** Words that no other sample will match, so that more of them would settle nothing. */
export function isProse(task: Task, candidate: Candidate): boolean {
  const { text, answer, toolCalls } = candidate;
  // A pool may hold a reply only as its answer.
  return isWithheld(candidate) || (!toolCalls && task.isProse?.(text || (answer ?? "")) === true);
}

/** Replies in prose are one side. Where that leads there is no margin, as it says nothing of the one that won. */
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
export function standingsOf(task: Task, outcome: Outcome): VoteState[] {
  const samples = (outcome.candidates ?? []).filter(isKept).length;
  return (outcome.margins ?? marginsInTally(task, outcome)).map((margin) => ({ ...margin, samples }));
}

/** What more samples could settle, which wording never is. The value that a record holds may be behind another. */
export function contestsOf(task: Task, outcome: Outcome): Contest[] {
  return standingsOf(task, outcome)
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
