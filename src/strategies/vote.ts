import { tally } from "../answers/tally.js";
import type { Ballot, Decision, Margin } from "../runtime/ballot.js";
import type { Run } from "../runtime/branch.js";
import type { Task } from "../runtime/prompt.js";
import type { Candidate, Outcome } from "../runtime/result.js";

export interface VoteOptions {
  /** Who votes, in the order that breaks ties. Default: all that are not dropped or lost. The others are reported as dropped. */
  voters?: readonly Candidate[];
  /** Default: 1 each. */
  weight?: (voter: Candidate) => number;
}

/** A sample that was dropped or lost says nothing for or against an answer. */
export function isKept({ status }: Candidate): boolean {
  return status !== "dropped" && status !== "failed";
}

function withRestDropped(candidates: readonly Candidate[], voters: ReadonlySet<Candidate>): Candidate[] {
  return candidates.map((candidate) =>
    voters.has(candidate) || candidate.status === "failed" ? candidate : { ...candidate, status: "dropped" },
  );
}

/** The refusals, where they are the majority and the leader calls a tool: it would do what the model mostly declined to. */
function overruling(voters: readonly Candidate[], leader: Decision | undefined): Candidate[] | undefined {
  const refusals = voters.filter(({ refusal }) => refusal !== undefined);
  const isCall = leader?.ballots.some((index) => voters[index]?.toolCalls);
  return isCall && 2 * refusals.length > voters.length ? refusals : undefined;
}

/** How a vote that its task counts in parts stands. Undefined for any other, and before the first answer. */
export function marginsOf({ decide }: Task, ballots: readonly Ballot[]): Margin[] | undefined {
  return decide?.(ballots, () => null)?.margins;
}

/**
 * The outcome of a vote. A voter with no answer casts no vote but still counts in the confidence's denominator:
 * one answer among seven blanks is not certainty.
 */
export function vote(run: Run, candidates: Candidate[], options: VoteOptions = {}): Outcome {
  const { weight = () => 1 } = options;
  const voters = (options.voters ?? candidates).filter(isKept);
  const ballots = voters.map((voter) => ({ answer: voter.answer, weight: weight(voter) }));
  const groups = tally(ballots, run.task.key);
  const total = ballots.reduce((sum, ballot) => sum + ballot.weight, 0);
  const shareOf = (part: number): number | null => (voters.length > 1 && total > 0 ? part / total : null);
  const leader: Decision | undefined = run.task.decide ? (run.task.decide(ballots, shareOf) ?? undefined) : groups[0];
  const refusals = overruling(voters, leader);
  const winner = refusals ? undefined : leader;
  const supporters = winner?.ballots.map((index) => voters[index] as Candidate) ??
    refusals ?? [...voters, ...candidates];
  const shown = supporters.find((candidate) => candidate.status === "finished") ?? supporters[0];
  return {
    answer: winner?.answer ?? null,
    text: shown?.text ?? "",
    model: shown?.model,
    thinking: shown?.thinking,
    ...(winner && shown?.toolCalls ? { toolCalls: shown.toolCalls } : {}),
    confidence: winner && winner.weight !== null ? shareOf(winner.weight) : null,
    ...(winner?.fields ? { fields: winner.fields } : {}),
    ...(winner?.margins ? { margins: winner.margins } : {}),
    tally: groups.map(({ answer, count, weight }) => ({ answer, count, weight })),
    candidates: options.voters === undefined ? candidates : withRestDropped(candidates, new Set(voters)),
  };
}
