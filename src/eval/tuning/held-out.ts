/** What policies did on questions that they were not fitted to. */

import { bootstrap, intervalOf, type Statistic } from "../../stats/bootstrap.js";
import { brierScore, calibrationError, type Forecast } from "../../stats/calibration.js";
import type { Interval } from "../../stats/interval.js";
import { mean } from "../../stats/mean.js";
import { spreadBetween } from "../../stats/samples.js";
import { groupBy } from "../../support/group-by.js";
import { randomStream } from "../../support/random.js";
import type { TuningCase } from "./cases.js";
import { meanOf, type ReplayedAnswer, type ReplayedCase } from "./replay-policy.js";

/** One question, replayed under the policy fitted on the other folds and under the default policy. */
export interface HeldOutCase {
  tuned: ReplayedCase;
  untuned: ReplayedCase;
  /** The accuracy of the other folds, which is the best constant confidence that they know. */
  baseRate: number;
}

export interface TuningBaseline {
  accuracy: number;
  tokens: number;
  /** The tuned policy's accuracy minus this one's, paired by question. */
  gain: Interval;
}

export interface Calibration {
  error: number;
  brier: number;
}

export interface HeldOut {
  accuracy: Interval;
  tokens: number;
  chainTokens: number;
  /** Over a plain vote at equal tokens. */
  gain: Interval;
  rivals: Record<"equalVote" | "fullVote" | "untuned", TuningBaseline>;
  /** Null where every answer rested on one sample. A rival's `gain` is its Brier score minus the tuned one. */
  calibration: (Calibration & Record<"constant" | "voteShare", Calibration & { gain: Interval }>) | null;
}

/** A mean whose interval resamples whole questions, with all the pools that hold each. */
function intervalOver<Item>(
  items: readonly Item[],
  caseOf: (item: Item) => TuningCase,
  value: (item: Item) => number,
  quantity: Statistic = "mean-change",
): Interval {
  const groups = [...groupBy(items, (item) => caseOf(item).identity).values()];
  const resample = (values: number[]) => bootstrap(values, randomStream(0));
  const means = groups.map((group) => mean(group.map(value)));
  const sums = resample(groups.map(({ length }, index) => length * (means[index] as number)));
  // The seed is the same, so these resamples draw the same questions as those above.
  const sizes = resample(groups.map(({ length }) => length));
  const resampled = sums.resampled.map((sum, draw) => sum / (sizes.resampled[draw] as number));
  // Where nearly all questions fare alike, resamples alone would give an interval of no width.
  const { evidence } = bootstrap(means, randomStream(0), quantity);
  return intervalOf({ value: sums.value / sizes.value, resampled, evidence });
}

const caseIn = ({ tuned }: HeldOutCase): TuningCase => tuned.of;

function calibrationOf(all: readonly HeldOutCase[]): HeldOut["calibration"] {
  const tested = all.filter(({ tuned }) => tuned.answers.length > 0);
  if (tested.length === 0) return null;
  type Forecaster = (answer: ReplayedAnswer, tested: HeldOutCase) => number;
  const forecasts = (one: HeldOutCase, by: Forecaster): Forecast[] =>
    one.tuned.answers.map((answer) => ({
      confidence: by(answer, one),
      score: answer.score,
      weight: 1 / one.tuned.answers.length,
    }));
  const figures = (by: Forecaster): Calibration => {
    const pooled = tested.flatMap((one) => forecasts(one, by));
    return { error: calibrationError(pooled) as number, brier: brierScore(pooled) as number };
  };
  const own: Forecaster = ({ confidence }) => confidence;
  const baseline = (by: Forecaster): Calibration & { gain: Interval } => {
    const gain = (one: HeldOutCase): number =>
      (brierScore(forecasts(one, by)) ?? 0) - (brierScore(forecasts(one, own)) ?? 0);
    return { ...figures(by), gain: intervalOver(tested, caseIn, gain) };
  };
  return {
    ...figures(own),
    constant: baseline((_, { baseRate }) => baseRate),
    voteShare: baseline((answer) => answer.voteShare),
  };
}

/** `samples` is the size of the full vote. */
export function heldOutOf(tested: readonly HeldOutCase[], samples: number): HeldOut {
  const replayed = tested.map(({ tuned }) => tuned);
  const tokens = meanOf(replayed, "tokens");
  const baseline = (scoreOf: (one: HeldOutCase) => number, spent: number): TuningBaseline => ({
    accuracy: mean(tested.map(scoreOf)),
    tokens: spent,
    gain: intervalOver(tested, caseIn, (one) => one.tuned.score - scoreOf(one)),
  });
  const vote = (n: number): TuningBaseline => {
    const sizeFor = ({ votes }: TuningCase): number => Math.max(1, Math.min(votes.length, n));
    const spent = mean(replayed.map(({ of }) => sizeFor(of) * of.sampleTokens));
    return baseline(({ tuned: { of } }) => spreadBetween(of.votes, sizeFor(of)), spent);
  };
  const equalVote = vote(tokens / (mean(replayed.map(({ of }) => of.sampleTokens)) || 1));
  const untuned = baseline((one) => one.untuned.score, mean(tested.map((one) => one.untuned.tokens)));
  return {
    accuracy: intervalOver(tested, caseIn, ({ tuned }) => tuned.score, "share"),
    tokens,
    chainTokens: meanOf(replayed, "chainTokens"),
    gain: equalVote.gain,
    rivals: { equalVote, fullVote: vote(samples), untuned },
    calibration: calibrationOf(tested),
  };
}
