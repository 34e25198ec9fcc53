/** The vote on a conversation's replies: first on which tools to call, if any, and then within the side that won. */
import type { Calls, CallVote } from "../answers/schema/call-vote.js";
import { Poll, type Voter } from "../answers/schema/field-vote.js";
import { decisionOf, type RecordVote, type ShareOf, votersIn } from "../answers/schema/record-vote.js";
import { areScattered } from "../answers/schema/role.js";
import { tally } from "../answers/tally.js";
import type { Ballot, Decision, Margin } from "../runtime/ballot.js";

/** What an answer was read from. A misfit's calls fail a schema that is not strict. */
export type ReplyReading = { calls: Calls; isMisfit: boolean } | "prose" | "stated" | "json";

export interface ChatVote {
  readingOf(answer: string): ReplyReading;
  key(answer: string): string;
  calls: CallVote;
  records: RecordVote;
  /** How many ways there are to reply: each tool, and words. */
  ways: number;
  /** How many answers there are to choose from, where they are listed. */
  choices: number | undefined;
}

/** The path of the field that says which tools are called. */
const TOOLS = "tools";

function only(ballots: readonly Ballot[], voters: readonly Voter[]): Ballot[] {
  const kept = new Set(voters.map(({ ballot }) => ballot));
  return ballots.map((ballot, index) => (kept.has(index) ? ballot : { answer: null }));
}

/** With the margin of an earlier vote, which its side won. */
function after(margin: Margin, decision: Decision): Decision {
  return { ...decision, margins: [margin, ...(decision.margins ?? [])] };
}

/** A title or a name that was asked for is short like an answer, but no number of samples would settle it. */
function areTitles({ sides }: Poll): boolean {
  const texts = sides.map(({ voters }) => voters[0]?.value as string);
  const counts = sides.map(({ voters }) => ({ count: voters.length }));
  return !texts.some((text) => /\p{N}/u.test(text)) && areScattered(texts, counts);
}

/** Replies in prose stand together against JSON or a stated answer, which says nothing for any one of them. */
function amongWords(ballots: readonly Ballot[], vote: ChatVote, shareOf: ShareOf): Decision {
  const voters = votersIn(ballots, (answer) => answer);
  const sides = new Poll(voters, ({ value }) => {
    const reading = vote.readingOf(value as string);
    return reading === "stated" ? vote.key(value as string) : String(reading);
  });
  const winners = sides.sides[0]?.voters as Voter[];
  const { ballot, value } = winners[0] as Voter;
  const margin = sides.marginOf(ballot);
  const isOpposed = sides.sides.length > 1;
  const reading = vote.readingOf(value as string);
  if (reading === "json") {
    const decision = vote.records.decide(only(ballots, winners), shareOf) as Decision;
    return isOpposed ? after(margin, decision) : decision;
  }
  const [first, other] = tally(only(ballots, winners), vote.key) as [Decision & { count: number }, Decision?];
  const { answer, weight, ballots: own, count } = first;
  if (reading === "stated") {
    const isWording = vote.choices === undefined && areTitles(sides);
    return { answer, weight, ballots: own, margins: [{ ...margin, choices: vote.choices, isWording }] };
  }
  return { answer, weight: other || count === 1 ? null : weight, ballots: own, margins: isOpposed ? [margin] : [] };
}

function amongCalls(ballots: readonly Ballot[], vote: ChatVote, shareOf: ShareOf): Decision {
  const all = votersIn(ballots, vote.readingOf) as (Voter & { value: Exclude<ReplyReading, string> })[];
  const fitting = all.filter(({ value }) => !value.isMisfit);
  const voters = (fitting.length > 0 ? fitting : all).map((voter) => ({ ...voter, value: voter.value.calls }));
  return decisionOf(ballots, voters, vote.calls.count(voters), shareOf);
}

/** The share of two replies' tools that both call. Replies in words are all alike. */
function overlap(ours: readonly string[], theirs: readonly string[]): number {
  const either = new Set([...ours, ...theirs]).size;
  return either === 0 ? 1 : (ours.length + theirs.length - either) / either;
}

/** Samples that differ only in a second tool must not lose to a minority that agrees. A majority always wins. */
function bestSide({ sides }: Poll): Voter[] | undefined {
  const toolsOf = ({ voters }: (typeof sides)[number]): string[] => voters[0]?.value as string[];
  const support = sides.map((side) =>
    sides.reduce((sum, other) => sum + other.weight * overlap(toolsOf(side), toolsOf(other)), 0),
  );
  return sides[support.indexOf(Math.max(...support))]?.voters;
}

export function decideChat(ballots: readonly Ballot[], vote: ChatVote, shareOf: ShareOf): Decision | null {
  const voters = votersIn(ballots, (answer) => {
    const reading = vote.readingOf(answer);
    return typeof reading === "string" ? [] : [...reading.calls.keys()];
  });
  const tools = new Poll(voters, ({ value }) => JSON.stringify(value), vote.ways);
  const winners = bestSide(tools);
  if (!winners) return null;
  const { ballot, value } = winners[0] as Voter;
  const isCall = (value as string[]).length > 0;
  const decision = (isCall ? amongCalls : amongWords)(only(ballots, winners), vote, shareOf);
  if (!isCall && tools.sides.length === 1) return decision;
  const { weight, ...field } = tools.fieldOf(ballot);
  const fields = { [TOOLS]: { ...field, confidence: shareOf(weight) }, ...decision.fields };
  const margin = tools.marginOf(ballot);
  // To call the only tool that is allowed must not pass for agreement on its arguments.
  if (margin.choices === 1 && Object.keys(decision.fields ?? {}).length > 0) return { ...decision, fields };
  // Words that beat a call only together with other words have no support of their own to claim.
  if (!isCall && (decision.weight ?? 0) <= margin.runnerUp) return { ...after(margin, decision), weight: null, fields };
  return { ...after(margin, decision), weight: decision.weight ?? weight, fields };
}
