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
const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** How far along the axis a value lies, from 0 to 1. */
export function fractionAlong({ type, domain: [start, end] }: Axis, value: number): number {
  return type === "log" ? Math.log(value / start) / Math.log(end / start) : (value - start) / (end - start);
}

export function extent(values: readonly number[]): [number, number] {
  return [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
}

/** For shares and their differences. */
export function linearAxis(title: string, values: readonly number[], format: (value: number) => string): Axis {
  const [low, high] = extent(values);
  const padding = Math.max(0.07 * (high - low), 0.015);
  const [start, end] = [low - padding, high + padding];
  const step = [0.01, 0.02, 0.05, 0.1, 0.2].find((size) => (end - start) / size <= MAX_TICKS) ?? 0.5;
  const ticks = [];
  for (let index = Math.ceil(start / step); index * step <= end; index++) {
    const value = Number((index * step).toFixed(2));
    ticks.push({ value, label: format(value) });
  }
  return { title, type: "linear", domain: [start, end], ticks };
}

export function accuracyAxis(intervals: readonly Interval[]): Axis {
  const values = intervals.flatMap(({ value, low, high }) => [value, low, high]);
  const axis = linearAxis("Accuracy", values, (share) => percent(share, 0));
  return { ...axis, ticks: axis.ticks.filter(({ value }) => value >= 0 && value <= 1) };
}

export function countAxis(title: string, counts: readonly number[], base: 2 | 10): CountAxis {
  const positive = counts.filter((count) => count > 0);
  const [least, most] = positive.length > 0 ? extent(positive) : [1, 1];
  const zeroAt = positive.length < counts.length ? least / Math.max(2, (most / least) ** 0.2) : undefined;
  const first = zeroAt ?? least;
  const span = most / first;
  // The right side gets more room, since that is where the labels gather.
  const domain: [number, number] = [first / Math.max(1.42, span ** 0.07), most * Math.max(1.5, span ** 0.18)];

  const firstTick = zeroAt === undefined ? domain[0] : least;
  const ticks = logTicks(firstTick, domain[1], base).map((value) => ({
    value,
    label: base === 2 && value < 100_000 ? String(value) : COMPACT.format(value),
  }));
  if (zeroAt !== undefined) ticks.unshift({ value: zeroAt, label: "0" });
  return { title, type: "log", domain, ticks, at: (count) => (count > 0 ? count : first) };
}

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
