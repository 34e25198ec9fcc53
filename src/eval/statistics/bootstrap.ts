import { mean } from "../../core/mean.js";
import { percentile } from "../../core/percentile.js";
import type { Random } from "../../core/random.js";
import type { Interval } from "../summary.js";

const RESAMPLES = 2000;

/** A mean, and the means of resamples of its values. */
export interface Estimate {
  value: number;
  resampled: Float64Array;
}

/** `values` holds one number a question, with its shuffles already averaged: shuffles are not more evidence. */
export function bootstrap(values: readonly number[], random: Random): Estimate {
  const resampled = new Float64Array(RESAMPLES).map(() => {
    let sum = 0;
    for (let draw = 0; draw < values.length; draw++) sum += values[Math.floor(random() * values.length)] as number;
    return sum / values.length;
  });
  return { value: mean(values), resampled };
}

/** The mean over datasets, each resampled apart. */
export function averaged(estimates: readonly Estimate[]): Estimate {
  return {
    value: mean(estimates.map(({ value }) => value)),
    resampled: new Float64Array(RESAMPLES).map((_, draw) =>
      mean(estimates.map((one) => one.resampled[draw] as number)),
    ),
  };
}

export function intervalOf({ value, resampled }: Estimate): Interval {
  // Sums in another order may differ in the last digit.
  const [low, high] = [percentile(resampled, 0.025), percentile(resampled, 0.975)];
  return { value, low: Math.min(low, value), high: Math.max(high, value) };
}

/** Differences on the questions that both sides scored; NaN marks one that failed. */
export function paired(a: readonly number[], b: readonly number[]): number[] {
  return a.map((value, question) => value - (b[question] as number)).filter((difference) => !Number.isNaN(difference));
}
