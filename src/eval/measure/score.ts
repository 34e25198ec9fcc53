/** Turns what a strategy did on a question into the figures that are stored. */

import type { Task } from "../../runtime/prompt.js";
import type { Sample } from "../../runtime/replay/sample.js";
import type { Outcome } from "../../runtime/result.js";
import { costOf, type Prices, type Usage } from "../../runtime/usage.js";
import { mean } from "../../stats/mean.js";
import { surenessOf } from "../../strategies/cascade/sureness.js";
import { budgetOf, modelsCalledBy } from "../../strategies/spec.js";
import { UpstreamError } from "../../support/errors.js";
import { pick } from "../../support/pick.js";
import type { GradedReply, Marking } from "../execute/grader.js";
import { liveSurcharge, paidIn } from "../execute/paid.js";
import type { StrategyConfig } from "../plan/sweep.js";
import { zeroCounts } from "../results/tabulation.js";
import type { LiveRun, Scored } from "../store/records.js";
import { Confidences } from "./confidences.js";
import type { Replayer } from "./replayer.js";
import { markedStages, markedTally, samplesAsSeen, storedVote } from "./shown.js";

interface Markable extends GradedReply {
  candidates?: readonly (GradedReply & { status: string })[] | undefined;
}

function markOf({ chosen }: StrategyConfig, outcome: Markable, marks: Marking): number | undefined {
  const mark = chosen.definition?.mark;
  if (!mark) return marks.of(outcome);
  const all = (outcome.candidates ?? []).flatMap((one) => (one.status === "failed" ? [] : [marks.of(one)]));
  return all.includes(undefined) ? undefined : mark(all as number[]);
}

async function learnMark(config: StrategyConfig, outcome: Markable, marks: Marking): Promise<number> {
  await marks.learn(config.oracle ? (outcome.candidates ?? []) : [outcome]);
  return markOf(config, outcome, marks) as number;
}

/** Under `match`: the marks that are stored beside the score, by the field that each goes to. */
export type OtherMarks = Partial<Record<"agreement" | "goldScore", Marking>>;

async function otherScores(
  config: StrategyConfig,
  outcomes: readonly Markable[],
  others: OtherMarks,
): Promise<Pick<Scored, keyof OtherMarks>> {
  const scores: Pick<Scored, keyof OtherMarks> = {};
  for (const [field, marks] of Object.entries(others)) {
    const each: number[] = [];
    for (const outcome of outcomes)
      each.push(markOf(config, outcome, marks) ?? (await learnMark(config, outcome, marks)));
    scores[field as keyof OtherMarks] = mean(each);
  }
  return scores;
}

function countSamples(sums: Pick<Scored, "samples" | "cutOff" | "noAnswer">, { candidates = [] }: Markable): void {
  for (const { status, answer } of candidates) {
    if (status === "dropped" || status === "failed") continue;
    sums.samples++;
    if (status === "cut-off") sums.cutOff++;
    if (answer === null) sums.noAnswer++;
  }
}

function stageShares({ stageNames }: StrategyConfig, runs: readonly Pick<Outcome, "stage">[]): number[] | undefined {
  return stageNames?.map((_, index) => mean(runs.map(({ stage }) => Number(stage === index + 1))));
}

/** Throws where an outage may be why there is no answer: that must not be stored, or count as wrong. */
export function liveRunOf(
  outcome: Outcome,
  usage: Usage,
  seconds: number,
  prices: Prices | undefined,
  key: Task["key"],
): LiveRun {
  const { answer, text, candidates = [], warnings = [] } = outcome;
  if (answer === null && candidates.some(({ status }) => status === "failed")) {
    throw new UpstreamError(502, `No answer was left. ${warnings.join(" ")}`);
  }
  // Its bill would be that of the outage, and not the cascade's.
  if (outcome.stages?.some(({ ending }) => ending === "failed")) throw new UpstreamError(502, warnings.join(" "));
  const { generatedTokens: tokens, chainTokens, promptTokens, verifierTokens } = usage;
  return {
    ...{ answer, text, tokens, chainTokens, promptTokens, verifierTokens, seconds, warnings },
    ...{ estimated: usage.estimated || undefined, paid: paidIn(usage, prices), ...storedVote(outcome) },
    ...{ sureness: surenessOf(outcome, key), ...pick(outcome, ["distribution", "stage", "stages"]) },
    candidates: candidates.map(({ answer, text, status }) => ({ answer, text, status })),
  };
}

export async function scoreLive(
  config: StrategyConfig,
  live: LiveRun,
  marks: Marking,
  prices: Prices | undefined,
  otherMarks: OtherMarks,
): Promise<Scored> {
  const { answer, text, tokens, chainTokens, promptTokens, verifierTokens, seconds } = live;
  const score = await learnMark(config, live, marks);
  const sums = { samples: 0, cutOff: 0, noAnswer: 0 };
  countSamples(sums, live);
  const tally = await markedTally(live.tally, live.candidates, marks);
  const vote = { tally, ...pick(live, ["blanks", "fields", "confidence", "confidenceKind", "stopReason"]) };
  const evidence = { ...pick(live, ["sureness", "distribution", "stage"]), stages: markedStages(live.stages, marks) };
  const shown = { answer, score, tokens, ...vote, kept: [], dropped: [], text, rounds: live.rounds, ...evidence };
  const { surcharge, estimated } = liveSurcharge(live, prices);
  const confidences = new Confidences();
  if (!config.oracle) confidences.add(live, score);
  return {
    ...confidences.stored,
    ...{ ...sums, score, tokens, chainTokens, promptTokens, verifierTokens, seconds, replayed: false, shown },
    ...(await otherScores(config, [live], otherMarks)),
    stages: stageShares(config, [live]),
    ...{ estimated: live.estimated || estimated || undefined, surcharge: surcharge || undefined },
  };
}

export interface ReplayScoring {
  replayer: Replayer;
  marks: Marking;
  otherMarks: OtherMarks;
  sampleMarks: ReadonlyMap<Sample, number>;
  secondsPerToken: number | null;
  prices: Prices | undefined;
  /** Also keep the run in the recorded order, for the report's browser. */
  show: boolean;
}

/** pass@n on the draws that the strategy met. Over all possible draws, it could fall below the accuracy by chance. */
function ceilingOf(orders: readonly (readonly Sample[])[], n: number, marks: ReplayScoring["sampleMarks"]): number {
  const bestOf = (order: readonly Sample[]): number => {
    let best = 0;
    for (let index = 0; index < n && best < 1; index++) best = Math.max(best, marks.get(order[index] as Sample) ?? 0);
    return best;
  };
  return mean(orders.map(bestOf));
}

/** What a server's cache adds to a bill, or takes off it. */
const cacheCost = (prices: Prices | undefined, usage: Partial<Usage>): number =>
  costOf(prices, pick(usage, ["cachedTokens", "cacheWriteTokens"]));

export async function scoreReplayed(
  config: StrategyConfig,
  orders: readonly (readonly Sample[])[],
  { replayer, marks, otherMarks, sampleMarks, secondsPerToken, prices, show }: ReplayScoring,
): Promise<Scored> {
  const sums = { score: 0, ...zeroCounts() };
  const rated = { seconds: 0, surcharge: 0 };
  const confidences = new Confidences();
  const answered: Outcome[] = [];
  let sampleTokens = 0;
  let estimated = replayer.isEstimated;
  for (const order of orders) {
    const { outcome, usage, ratings, isPromptEstimated } = await replayer.run(config, order);
    let judged = 0;
    for (const rating of ratings) {
      judged += rating.generatedTokens ?? 0;
      rated.seconds += rating.seconds ?? 0;
      if (rating.paid) rated.surcharge += rating.paid.cost - costOf(prices, rating);
      estimated ||= rating.estimated ?? false;
    }
    for (const { model, settings } of replayer.settings.others?.values() ?? []) {
      const used = usage.byModel[model] ?? {};
      rated.surcharge += costOf(settings.prices ?? prices, used) - costOf(prices, used);
      estimated ||= cacheCost(settings.prices, used) !== 0;
    }
    rated.surcharge += cacheCost(prices, usage);
    // The recording counted its cache for all its samples together.
    estimated ||= cacheCost(prices, usage) !== 0;
    const drawn = (usage.generatedTokens - judged) * (1 + replayer.lossRate);
    sampleTokens += drawn;
    estimated ||= usage.estimated || isPromptEstimated;
    const mark = markOf(config, outcome, marks) ?? (await learnMark(config, outcome, marks));
    sums.score += mark;
    if (!config.oracle) confidences.add(outcome, mark);
    sums.tokens += drawn + judged;
    sums.verifierTokens += usage.verifierTokens;
    sums.chainTokens += usage.chainTokens;
    sums.promptTokens += usage.promptTokens;
    countSamples(sums, outcome);
    answered.push(outcome);
  }
  for (const name of Object.keys(sums) as (keyof typeof sums)[]) sums[name] /= orders.length;
  const reached = orders.map((order) => [...order, ...replayer.reserve]);
  // This pool's speed and ceiling say nothing of another model's samples.
  const isAlone = modelsCalledBy(config.chosen).length === 0;
  const scored: Scored = {
    ...sums,
    ...confidences.stored,
    ...(await otherScores(config, answered, otherMarks)),
    seconds:
      secondsPerToken === null || !isAlone ? null : (secondsPerToken * sampleTokens + rated.seconds) / orders.length,
    replayed: true,
    stages: stageShares(config, answered),
    ...{ estimated: estimated || undefined, surcharge: rated.surcharge / orders.length || undefined },
    ceiling: config.cuts || !isAlone ? undefined : ceilingOf(reached, config.n, sampleMarks),
  };
  if (!show) return scored;

  const { outcome, usage } = await replayer.run(config, replayer.recorded);
  const { answer, candidates = [] } = outcome;
  const own = candidates.filter(({ model }) => model === replayer.model);
  const those = (dropped: boolean): number[] =>
    own.flatMap(({ status }, index) => (status !== "failed" && (status === "dropped") === dropped ? index : []));
  const score = await learnMark(config, outcome, marks);
  const fates = { kept: those(false), dropped: those(true), stage: outcome.stage };
  const vote = storedVote(outcome);
  const tally = await markedTally(vote.tally, candidates, marks);
  const stages = markedStages(outcome.stages, marks);
  const seen = samplesAsSeen(own, [...replayer.samples, ...replayer.reserve], budgetOf(config.chosen), marks);
  return { ...scored, shown: { answer, score, tokens: usage.generatedTokens, ...vote, tally, ...fates, stages, seen } };
}
