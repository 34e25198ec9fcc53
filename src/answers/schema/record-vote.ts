/** Votes on JSON replies field by field, and gives the result as a `Decision`. */
import type { Ballot, Decision, FieldVote } from "../../runtime/ballot.js";
import { isManageable, parseJson, parseKeepingDigits } from "../../support/json-value.js";
import { memoize } from "../../support/memoize.js";
import { answerKey } from "../equivalence.js";
import { Field, type Structure } from "./field.js";
import { type Count, countField, type FieldState, leadingValue, type Voter } from "./field-vote.js";

export type ShareOf = (weight: number) => number | null;

export interface RecordVote {
  key(answer: string): string;
  decide(ballots: readonly Ballot[], shareOf: ShareOf): Decision | null;
}

export function votersIn(ballots: readonly Ballot[], read: (answer: string) => unknown): Voter[] {
  return ballots.flatMap(({ answer, weight = 1 }, ballot) =>
    answer === null ? [] : [{ ballot, weight, value: read(answer) }],
  );
}

/** Picks the best supported sample. The decision's weight is the vote for its least agreed field, if any field counts. */
export function decisionOf(
  ballots: readonly Ballot[],
  voters: readonly Voter[],
  count: Count,
  shareOf: ShareOf,
): Decision {
  const { ballot } = leadingValue(voters, count);
  const standing: FieldState = { fields: [], margins: [] };
  count.report(ballot, "", standing);
  const { margins } = standing;
  // An explanation that is the whole answer is agreed on only word for word.
  const same = standing.fields.every(({ tally }) => tally.length === 1 && voters.length > 1) && standing.fields[0];
  if (margins.length === 0 && same) margins.push({ leader: same.weight, runnerUp: 0 });
  const fields = standing.fields.map(({ path, value, weight, tally }): [string, FieldVote] => [
    path,
    { value, confidence: shareOf(weight), tally },
  ]);
  return {
    answer: ballots[ballot]?.answer as string,
    weight: margins.length === 0 ? null : margins.reduce((least, { leader }) => Math.min(least, leader), Infinity),
    ballots: [ballot],
    fields: Object.fromEntries(fields.filter(([path]) => path !== "")),
    margins,
  };
}

export function recordVote(structure: Structure): RecordVote {
  const root = new Field(structure);
  const valueIn = memoize((answer: string): unknown => {
    const value = parseJson(answer);
    // A recording, or the caller's own extractor, may give text that is not JSON. The "=" makes it compare exactly.
    const isReadable = value !== undefined && isManageable(value);
    return isReadable ? parseKeepingDigits(answer) : `=${answerKey(answer, { type: "json" })}`;
  });
  return {
    key: (answer) => root.key(valueIn(answer)),
    decide(ballots, shareOf) {
      const voters = votersIn(ballots, valueIn);
      return voters.length === 0 ? null : decisionOf(ballots, voters, countField(root, voters), shareOf);
    },
  };
}
