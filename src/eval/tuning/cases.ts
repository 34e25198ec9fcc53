/** One pool question with its grades and signals precomputed, because tuning replays it many times. */

import type { Sample } from "../../runtime/replay/sample.js";
import { SignalCollector } from "../../strategies/auto/signal-collector.js";
import { type ObservedSignals, signalsOf } from "../../strategies/auto/signals.js";
import { withoutAnswer } from "../../strategies/definition.js";
import { DEFAULT_RATING } from "../../strategies/search/aggregate.js";
import { groupBy } from "../../support/group-by.js";
import type { Marks } from "../execute/grader.js";
import { poolFigures } from "../measure/pool-figures.js";
import type { Replayer } from "../measure/replayer.js";
import { configOf } from "../plan/sweep.js";
import type { RecordedQuestion } from "../pools/recorded.js";

/** About the number of samples that `auto` takes on a hard question. */
const VOTE_SIZE = 12;
const VOTES_PER_QUESTION = 8;

/** A subset of a question's samples with both better and worse answers: one example for fitting the vote weights. */
export interface SmallVote {
  size: number;
  signals: ReturnType<typeof signalsOf>;
  /** For each distinct answer, its grade and the indices of its samples. */
  answers: { mark: number; voters: number[] }[];
  /** Its weight in the loss: 1 over the number of subsets drawn from its question. */
  share: number;
}

export interface TuningCase {
  /** The same for one question in several pools. */
  identity: string;
  replayer: Replayer;
  marks: Marks;
  /** A plain vote's accuracy with 1, 2, 3 … samples. */
  votes: number[];
  sampleTokens: number;
  smallVotes: SmallVote[];
  /** The signals that its samples have. */
  signals: string[];
}

/** Identifies a question across pools: by its text, or by id and gold answer where a published pool omits the text. */
export function caseIdentity({ id, question, answer }: { id: string; question: string; answer: string }): string {
  return question.replace(/\s+/g, "").toLowerCase() || JSON.stringify([id, answer]);
}

/** Through a run, so that the signals are exactly those that `auto` would see. */
async function observeAll(replayer: Replayer): Promise<Map<Sample, ObservedSignals>> {
  const { samples } = replayer;
  let observed: ObservedSignals[] = [];
  const run = withoutAnswer(async (on) => {
    const collector = new SignalCollector(on, {}, { readsLayers: true });
    observed = await Promise.all(samples.map(() => collector.collect()));
  });
  const config = configOf("auto", false);
  await replayer.run({ ...config, chosen: { ...config.chosen, run } }, samples);
  return new Map(samples.map((sample, index) => [sample, observed[index] as ObservedSignals]));
}

function smallVotesOf(replayer: Replayer, observed: ReadonlyMap<Sample, ObservedSignals>, marks: Marks): SmallVote[] {
  const orders = replayer.orders.slice(0, replayer.samples.length > VOTE_SIZE ? VOTES_PER_QUESTION : 1);
  return orders.flatMap((order) => {
    const drawn = order.slice(0, VOTE_SIZE).map((sample) => observed.get(sample) as ObservedSignals);
    const ballots = drawn.flatMap(({ candidate }, index) => (candidate.answer === null ? [] : { ...candidate, index }));
    const answers = [...groupBy(ballots, ({ answer }) => replayer.task.key(answer as string)).values()].map((side) => ({
      mark: marks.of(side[0] as (typeof side)[number]) ?? 0,
      voters: side.map(({ index }) => index),
    }));
    if (new Set(answers.map(({ mark }) => mark)).size < 2) return [];
    return { size: drawn.length, signals: signalsOf(drawn), answers, share: 1 / orders.length };
  });
}

export async function caseOf({ pool, marks, ...recorded }: RecordedQuestion, shuffles: number): Promise<TuningCase> {
  const replayer = recorded.replayer(shuffles);
  await marks.learn(replayer.samples);
  const sampleMarks = replayer.samples.map((sample) => marks.of(sample) as number);
  const { votes, sampleTokens } = await poolFigures(replayer, sampleMarks, true, DEFAULT_RATING);
  const observed = await observeAll(replayer);
  const smallVotes = smallVotesOf(replayer, observed, marks);
  const signals = Object.keys(signalsOf([...observed.values()]));
  return { identity: caseIdentity(pool), replayer, marks, votes, sampleTokens, smallVotes, signals };
}

/** Each case's weight in the loss, such that a question counts once however many pools hold it. */
export function sharesOf(cases: readonly TuningCase[]): Map<TuningCase, number> {
  const copies = [...groupBy(cases, ({ identity }) => identity).values()];
  return new Map(copies.flatMap((same) => same.map((one) => [one, 1 / same.length] as const)));
}
