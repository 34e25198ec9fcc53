/** Replays a policy on questions. */
import { mean } from "../../stats/mean.js";
import { chanceOf, evidenceOf } from "../../strategies/auto/confidence.js";
import type { Clue, Policy } from "../../strategies/auto/policy.js";
import { isKept } from "../../strategies/vote.js";
import { concurrently } from "../../support/concurrently.js";
import { configOf } from "../plan/sweep.js";
import type { TuningCase } from "./cases.js";

/** One answer that came with a confidence. */
export interface PlayedAnswer {
  score: number;
  confidence: number;
  /** The winner's share of the samples, unweighted. */
  voteShare: number;
  clues: Record<Clue, number>;
}

/** The means over a question's shuffles. */
export interface Played {
  of: TuningCase;
  score: number;
  tokens: number;
  chainTokens: number;
  shuffles: number;
  said: PlayedAnswer[];
}

export interface Playing {
  /** Default: all of each question's orders. */
  shuffles?: number | undefined;
  signal?: AbortSignal | undefined;
}

export async function play(
  policy: Policy,
  cases: readonly TuningCase[],
  { shuffles, signal }: Playing,
): Promise<Played[]> {
  const contender = configOf("auto", false, policy);
  const played: Played[] = [];
  await concurrently(cases, 1, signal, async (of) => {
    const { replayer, marks } = of;
    const orders = replayer.orders.slice(0, shuffles);
    const sums: Played = { of, score: 0, tokens: 0, chainTokens: 0, shuffles: orders.length, said: [] };
    for (const order of orders) {
      const { outcome, usage } = await replayer.run(contender, order);
      if (marks.of(outcome) === undefined) await marks.learn([outcome]);
      const score = marks.of(outcome) as number;
      sums.score += score / orders.length;
      sums.tokens += usage.generatedTokens / orders.length;
      sums.chainTokens += usage.chainTokens / orders.length;
      const { confidence = null, candidates = [], tally = [], fields = {} } = outcome;
      if (confidence === null) continue;
      const tallies = Object.values(fields).map((field) => field.tally);
      const votes = Math.min(...(tallies.length > 0 ? tallies : [tally]).map(([leader]) => leader?.count ?? 0));
      const voteShare = votes / candidates.filter(isKept).length;
      const parts = evidenceOf(replayer.task, outcome, policy.usual).map(({ clues }) => clues);
      const clues = parts.reduce((a, b) => (chanceOf(b, policy.confidence) < chanceOf(a, policy.confidence) ? b : a));
      sums.said.push({ score, confidence, voteShare, clues });
    }
    played.push(sums);
  });
  return played;
}

export const meanOf = (played: readonly Played[], figure: "score" | "tokens" | "chainTokens"): number =>
  mean(played.map((one) => one[figure]));
