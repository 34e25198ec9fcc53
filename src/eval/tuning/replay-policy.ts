/** Replays a policy on questions. */
import { mean } from "../../stats/mean.js";
import { confidenceFeaturesOf, probabilityOf } from "../../strategies/auto/confidence.js";
import type { ConfidenceFeature, Policy } from "../../strategies/auto/policy.js";
import { isKept } from "../../strategies/vote.js";
import { concurrently } from "../../support/concurrently.js";
import { configOf } from "../plan/sweep.js";
import type { TuningCase } from "./cases.js";

/** One answer that came with a confidence. */
export interface ReplayedAnswer {
  score: number;
  confidence: number;
  /** The winner's share of the samples, unweighted. */
  voteShare: number;
  features: Record<ConfidenceFeature, number>;
}

/** The means over a question's shuffles. */
export interface ReplayedCase {
  of: TuningCase;
  score: number;
  tokens: number;
  chainTokens: number;
  shuffles: number;
  answers: ReplayedAnswer[];
}

export interface PolicyReplayOptions {
  /** Default: all of each question's orders. */
  shuffles?: number | undefined;
  signal?: AbortSignal | undefined;
}

export async function replayPolicy(
  policy: Policy,
  cases: readonly TuningCase[],
  { shuffles, signal }: PolicyReplayOptions,
): Promise<ReplayedCase[]> {
  const config = configOf("auto", false, policy);
  const replayed: ReplayedCase[] = [];
  await concurrently(cases, 1, signal, async (of) => {
    const { replayer, marks } = of;
    const orders = replayer.orders.slice(0, shuffles);
    const sums: ReplayedCase = { of, score: 0, tokens: 0, chainTokens: 0, shuffles: orders.length, answers: [] };
    for (const order of orders) {
      const { outcome, usage } = await replayer.run(config, order);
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
      const parts = confidenceFeaturesOf(replayer.task, outcome, policy.usual).map(({ features }) => features);
      const features = parts.reduce((a, b) =>
        probabilityOf(b, policy.confidence) < probabilityOf(a, policy.confidence) ? b : a,
      );
      sums.answers.push({ score, confidence, voteShare, features });
    }
    replayed.push(sums);
  });
  return replayed;
}

export const meanOf = (replayed: readonly ReplayedCase[], figure: "score" | "tokens" | "chainTokens"): number =>
  mean(replayed.map((one) => one[figure]));
