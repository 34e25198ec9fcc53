/** What a pool says apart from any strategy. */

import { type Sample, seriesMean } from "../../runtime/replay/sample.js";
import { mean } from "../../stats/mean.js";
import { auc, voteCurve } from "../../stats/samples.js";
import { aggregate, type RatingOptions, scoreOptionsOf } from "../../strategies/search/aggregate.js";
import type { Measurement } from "../store/records.js";
import type { Replayer } from "./replayer.js";

export type PoolFigures = Pick<Measurement, "marks" | "sampleTokens" | "votes" | "auc">;

export const NO_POOL: PoolFigures = { marks: [], sampleTokens: 0, votes: [], auc: {} };

/** The papers' prefix. */
const PREFIX = 50;

function overPrefix(sample: Sample, series: string): number | undefined {
  return seriesMean(sample, series, Math.min(PREFIX, sample.series[series]?.length ?? 0));
}

const SIGNALS: Record<string, (sample: Sample) => number | undefined> = {
  "deepThinkingRatio prefix": (sample) => overPrefix(sample, "deep"),
  "deepThinkingRatio whole": ({ series, scores }) =>
    series.characters || series.deep ? undefined : scores.deepThinkingRatio,
  "selfCertainty prefix": (sample) => overPrefix(sample, "selfCertainty"),
  "selfCertainty whole": ({ scores }) => scores.selfCertainty,
  "shortness whole": ({ tokens }) => -tokens,
};

/** `withVotes` also works out the plain votes that a selective strategy is compared with. */
export async function poolFigures(
  replayer: Replayer,
  marks: number[],
  withVotes: boolean,
  rating: RatingOptions,
): Promise<PoolFigures> {
  const { samples, orders, task } = replayer;
  const verified = (sample: Sample): number | undefined => {
    const steps = replayer.ratingOf(sample, scoreOptionsOf(rating))?.steps;
    return steps && aggregate(steps, rating.agg);
  };
  const figures: PoolFigures = { marks, sampleTokens: mean(samples.map(({ tokens }) => tokens)), votes: [], auc: {} };
  for (const [name, signalOf] of Object.entries({ ...SIGNALS, "verifier whole": verified })) {
    const signals = samples.map(signalOf);
    const area = signals.includes(undefined) ? null : auc(signals as number[], marks);
    if (area !== null) figures.auc[name] = area;
  }
  if (!withVotes) return figures;

  const ballots = new Map<Sample, { key: string | null; mark: number }>();
  for (const [index, sample] of samples.entries()) {
    const { answer } = sample;
    const votes = answer !== null && ((await task.prepareKey?.(answer)) ?? true);
    ballots.set(sample, { key: votes ? task.key(answer) : null, mark: marks[index] as number });
  }
  const curves = orders.map((order) => voteCurve(order.flatMap((sample) => ballots.get(sample) ?? [])));
  return { ...figures, votes: samples.map((_, index) => mean(curves.map((curve) => curve[index] as number))) };
}
