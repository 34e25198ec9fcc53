import { extent, scale } from "vega";
import type { Interval } from "../../stats/interval.js";
import { percent } from "../../support/format.js";

export interface Axis {
  title: string;
  type: "linear" | "log";
  domain: [number, number];
  ticks: { value: number; label: string }[];
}

/** A log axis has no zero, so `at` gives a count of zero a place of its own at the left. */
export interface CountAxis extends Axis {
  at(count: number): number;
}

/** As many as fit across a phone. */
const MAX_TICKS = 7;
/** Vega takes this as a hint, and gives up to 8. */
const LINEAR_TICKS = 5;
const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** For values between -1 and 1, such as accuracies and their differences. */
export function linearAxis(title: string, values: readonly number[], format: (value: number) => string): Axis {
  const [low = 0, high = 0] = extent(values);
  const padding = Math.max(0.07 * (high - low), 0.015);
  const domain: [number, number] = [low - padding, high + padding];
  // Labels are in whole hundredths, so ticks must be no closer than that.
  const count = Math.min(LINEAR_TICKS, 100 * (domain[1] - domain[0]));
  const ticks: number[] = scale("linear")().domain(domain).ticks(count);
  return { title, type: "linear", domain, ticks: ticks.map((value) => ({ value, label: format(value) })) };
}

export function accuracyAxis(intervals: readonly Interval[]): Axis {
  const values = intervals.flatMap(({ value, low, high }) => [value, low, high]);
  const axis = linearAxis("Accuracy", values, (share) => percent(share, 0));
  return { ...axis, ticks: axis.ticks.filter(({ value }) => value >= 0 && value <= 1) };
}

export function countAxis(title: string, counts: readonly number[], base: 2 | 10): CountAxis {
  const positive = counts.filter((count) => count > 0);
  const [min = 1, max = 1] = extent(positive);
  const zeroAt = positive.length < counts.length ? min / Math.max(2, (max / min) ** 0.2) : undefined;
  const first = zeroAt ?? min;
  const span = max / first;
  // The right side gets more padding, as most labels go there.
  const domain: [number, number] = [first / Math.max(1.42, span ** 0.07), max * Math.max(1.5, span ** 0.18)];

  const firstTick = zeroAt === undefined ? domain[0] : min;
  const ticks = logTicks(firstTick, domain[1], base).map((value) => ({
    value,
    label: base === 2 && value < 100_000 ? String(value) : COMPACT.format(value),
  }));
  if (zeroAt !== undefined) ticks.unshift({ value: zeroAt, label: "0" });
  return { title, type: "log", domain, ticks, at: (count) => (count > 0 ? count : first) };
}

/** Vega would give every multiple from 1 to 9 of each power of 10, or fractions of a sample on a short axis. */
function logTicks(start: number, end: number, base: 2 | 10): number[] {
  const powers: number[] = [];
  for (let power = base ** Math.floor(Math.log(start) / Math.log(base)); power <= end; power *= base)
    powers.push(power);
  const densities = base === 2 ? [[1]] : [[1, 1.5, 2, 3, 5, 7], [1, 2, 5], [1, 3], [1]];
  let ticks: number[] = [];
  for (const multiples of densities) {
    ticks = powers.flatMap((power) => multiples.map((m) => m * power)).filter((tick) => tick >= start && tick <= end);
    if (ticks.length <= MAX_TICKS) break;
  }
  const stride = Math.ceil(ticks.length / (MAX_TICKS + 1));
  return ticks.filter((_, index) => index % stride === 0);
}
