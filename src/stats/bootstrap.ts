import type { Random } from "../support/random.js";
import type { Interval } from "./interval.js";
import { mean } from "./mean.js";
import { percentile } from "./percentile.js";
import { changeInterval, shareInterval } from "./score-interval.js";

const RESAMPLES = 2000;
/** With fewer questions that differ from the rest, resamples are too alike; with none, the interval has no width. */
const MIN_UNUSUAL = 10;

/**
 * What the values are. A `share` runs from 0 to 1. A `change` is a difference of two. In a `mean-change` both are means
 * over shuffles, so a difference on a new question is assumed to be no larger than the largest one observed.
 */
export type Statistic = "share" | "change" | "mean-change";

/** What a score interval is made from. */
interface Evidence {
  questions: number;
  /** Those whose value is not the commonest. */
  unusual: number;
  /** For a change: the mean loss, and the largest difference on one question. If that is 0, 1 is assumed. */
  moves: { lost: number; largest: number } | undefined;
}

type Bounds = Pick<Interval, "low" | "high">;

/** A mean, and the means of resamples of its values. */
export interface Estimate {
  value: number;
  resampled: Float64Array;
  evidence?: Evidence | undefined;
  /** For a figure that is no mean, and so has no score interval of its own: what its interval must span. */
  spans?: Bounds | undefined;
}

function evidenceOf(values: readonly number[], quantity: Statistic): Evidence {
  const counts = new Map<number, number>();
  let [commonest, largest] = [0, quantity === "change" ? 1 : 0];
  for (const exact of values) {
    // Equal means may differ in their last digits.
    const value = Math.round(exact * 1e9) / 1e9;
    counts.set(value, (counts.get(value) ?? 0) + 1);
    commonest = Math.max(commonest, counts.get(value) as number);
    largest = Math.max(largest, Math.abs(value));
  }
  const moves = quantity === "share" ? undefined : { lost: mean(values.map((value) => Math.max(0, -value))), largest };
  return { questions: values.length, unusual: values.length - commonest, moves };
}

function joinedEvidence(all: readonly Evidence[]): Evidence {
  const moves = all.flatMap((one) => one.moves ?? []);
  return {
    // As many equally weighted questions as would be this precise.
    questions: all.length / mean(all.map(({ questions }) => 1 / questions)),
    unusual: all.reduce((sum, { unusual }) => sum + unusual, 0),
    moves: moves[0] && {
      lost: mean(moves.map(({ lost }) => lost)),
      largest: Math.max(...moves.map(({ largest }) => largest)),
    },
  };
}

function scoreBounds(value: number, { questions, unusual, moves }: Evidence): number[] {
  if (unusual >= MIN_UNUSUAL || questions === 0) return [];
  const unit = moves?.largest || 1;
  const { low, high } = moves
    ? changeInterval((value + moves.lost) / unit, moves.lost / unit, questions)
    : shareInterval(value, questions);
  return [unit * low, unit * high];
}

/** The score interval of a share, from its value on each question. Where resamples will do, it is the share alone. */
export function shareBounds(share: number, values: readonly number[]): Bounds {
  const [low = share, high = share] = scoreBounds(share, evidenceOf(values, "share"));
  return { low, high };
}

/**
 * `values` holds one number a question, with its shuffles already averaged: shuffles are not more evidence. Without
 * a `quantity`, its interval is the bootstrap's alone.
 */
export function bootstrap(values: readonly number[], random: Random, quantity?: Statistic): Estimate {
  const resampled = new Float64Array(RESAMPLES).map(() => {
    let sum = 0;
    for (let draw = 0; draw < values.length; draw++) sum += values[Math.floor(random() * values.length)] as number;
    return sum / values.length;
  });
  return { value: mean(values), resampled, evidence: quantity && evidenceOf(values, quantity) };
}

/** The mean over datasets, each resampled apart. */
export function averaged(estimates: readonly Estimate[]): Estimate {
  const evidence = estimates.flatMap((one) => one.evidence ?? []);
  const spans = estimates.flatMap((one) => one.spans ?? []);
  const meanBound = (side: keyof Bounds): number => mean(spans.map((bounds) => bounds[side]));
  return {
    spans: spans.length === estimates.length ? { low: meanBound("low"), high: meanBound("high") } : undefined,
    evidence: evidence.length === estimates.length ? joinedEvidence(evidence) : undefined,
    value: mean(estimates.map(({ value }) => value)),
    resampled: new Float64Array(RESAMPLES).map((_, draw) =>
      mean(estimates.map((one) => one.resampled[draw] as number)),
    ),
  };
}

/** The bootstrap's 95% interval, widened to a score interval where few questions differ. */
export function intervalOf({ value, resampled, evidence, spans }: Estimate): Interval {
  // The value is among them, as sums in another order may differ in the last digit.
  const bounds = [value, percentile(resampled, 0.025), percentile(resampled, 0.975)];
  if (evidence) bounds.push(...scoreBounds(value, evidence));
  if (spans) bounds.push(spans.low, spans.high);
  return { value, low: Math.min(...bounds), high: Math.max(...bounds) };
}

/** Differences on the questions that both sides scored; NaN marks one that failed. */
export function paired(a: readonly number[], b: readonly number[]): number[] {
  return a.map((value, question) => value - (b[question] as number)).filter((difference) => !Number.isNaN(difference));
}
