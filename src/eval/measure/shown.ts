/** What the report needs to explain one answer, besides the answer itself. */

import type { FieldVote } from "../../runtime/ballot.js";
import { reasoningTokens, type Sample, writtenUpTo } from "../../runtime/replay/sample.js";
import type { Candidate, Outcome, TallyEntry } from "../../runtime/result.js";
import { isKept } from "../../strategies/vote.js";
import type { Marking } from "../execute/grader.js";
import type { LiveRun, SampleAsSeen, StoredTally, StoredVote } from "../store/records.js";
import { measuredConfidence } from "./confidences.js";

/** Enough characters to find the place in a reply. */
const EXCERPT = 160;

/** Weights are left out of a plain vote. They are not rounded, as that could make a tie. */
function storedTally(tally: readonly TallyEntry[]): StoredTally {
  const isWeighted = tally.some(({ count, weight }) => weight !== count);
  return tally.map(({ answer, count, weight }) => (isWeighted ? { answer, count, weight } : { answer, count }));
}

function contestedFields(fields: Record<string, FieldVote>): Record<string, StoredTally> {
  const tallyOf = ({ tally }: FieldVote): StoredTally =>
    storedTally(tally.map(({ value, ...votes }) => ({ answer: JSON.stringify(value) ?? "(left out)", ...votes })));
  const contested = Object.entries(fields).filter(([, { tally }]) => tally.length > 1);
  return Object.fromEntries(contested.map(([path, field]) => [path, tallyOf(field)]));
}

export function storedVote(outcome: Outcome): StoredVote {
  const { tally = [], candidates = [], fields, model, stopReason } = outcome;
  // In a cascade, the tally is that of the model that answered.
  const voters = candidates.filter((one) => isKept(one) && (model === undefined || one.model === model));
  return {
    ...measuredConfidence(outcome),
    tally: storedTally(tally),
    blanks: voters.filter(({ answer }) => answer === null).length,
    fields: fields && contestedFields(fields),
    stopReason: stopReason === "done" ? undefined : stopReason,
  };
}

/** Where marks are costly, only the answers that have been graded already get one. */
export async function markedTally(
  tally: StoredTally,
  candidates: readonly Pick<Candidate, "answer" | "text">[],
  marks: Marking,
): Promise<StoredTally> {
  if (!marks.costly) await marks.learn(candidates);
  const replies = new Map([...candidates].reverse().map((one) => [one.answer, one]));
  return tally.map((entry) => ({ ...entry, score: marks.of(replies.get(entry.answer) ?? entry) }));
}

export function markedStages(stages: LiveRun["stages"], marks: Marking): LiveRun["stages"] {
  return stages?.map((stage) => ({ ...stage, score: marks.of(stage) }));
}

/** `candidates` are in the order of `samples`. Those that the strategy saw just as the pool holds them are left out. */
export function samplesAsSeen(
  candidates: readonly Candidate[],
  samples: readonly Sample[],
  budget: number | undefined,
  marks: Marking,
): SampleAsSeen[] | undefined {
  const seen = candidates.flatMap((candidate, index): SampleAsSeen[] => {
    const sample = samples[index];
    if (!sample || candidate.status === "failed") return [];
    const own = Object.entries(candidate.scores).filter(
      ([name, score]) => score !== sample.scores[name] && Number.isFinite(score),
    );
    const scores =
      own.length > 0 ? Object.fromEntries(own.map(([name, score]) => [name, Number(score.toPrecision(4))])) : undefined;
    const isWhole = candidate.answer === sample.answer && candidate.tokens === Math.max(1, sample.tokens);
    if (isWhole) return scores ? [{ index, scores }] : [];
    if (budget === undefined || budget >= reasoningTokens(sample) || candidate.tokens < budget) {
      return [{ index, scores, stoppedAt: candidate.tokens }];
    }
    const before = writtenUpTo(sample, budget)
      ?.slice(-EXCERPT)
      .replace(/^[\uDC00-\uDFFF]/, "");
    return [{ index, scores, cut: { at: budget, before, answer: candidate.answer, score: marks.of(candidate) } }];
  });
  return seen.length > 0 ? seen : undefined;
}
