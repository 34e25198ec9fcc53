/** The curves of `--compare`: active against random selection, and each labeller on everything. */

import type { Interval } from "../stats/interval.js";
import { mean } from "../stats/mean.js";
import type { Curve } from "./curves.js";
import type { Selection } from "./option-rows.js";

export interface CurvePoint {
  labels: number;
  tokens: number;
  score: number;
}

/** `runs` holds one list of points per seed. A run that stopped early repeats its last point. */
export function curveOf(
  { spec: labeller, unit }: Pick<Curve, "unit"> & { spec: string },
  selection: Selection,
  runs: readonly (readonly CurvePoint[])[],
): Curve {
  const points = Array.from({ length: Math.max(...runs.map((run) => run.length)) }, (_, round) => {
    const readings = runs.map((run) => (run[round] ?? run.at(-1)) as CurvePoint);
    return {
      labels: mean(readings.map(({ labels }) => labels)),
      tokens: mean(readings.map(({ tokens }) => tokens)),
      scores: readings.map(({ score }) => score),
    };
  });
  return { labeller, unit, selection: selection === "diverse" ? "active" : selection, points };
}

/** Student's t at 97.5%, for 1 to 4 degrees of freedom. */
const T_VALUES = [12.706, 4.303, 3.182, 2.776];

/** The mean of a few runs. One run gives no interval: its ends are NaN. */
export function acrossSeeds(scores: readonly number[]): Interval {
  const [value, freedom] = [mean(scores), scores.length - 1];
  const variance = scores.reduce((sum, score) => sum + (score - value) ** 2, 0) / freedom;
  const t = T_VALUES[freedom - 1] ?? 1.96 + 2.37 / freedom + 3.4 / freedom ** 2;
  const half = t * Math.sqrt(variance / scores.length);
  return { value, low: value - half, high: value + half };
}

/**
 * The first index from which every score is at least `goal`, or -1. Reaching the goal and falling back does not count.
 */
export function staysFrom(scores: readonly number[], goal: number): number {
  // Means of the same scores may differ in the last digit.
  const first = scores.findLastIndex((score) => score < goal - 1e-9) + 1;
  return first < scores.length ? first : -1;
}

/**
 * The fewest labels from which active selection keeps matching the score of labelling everything, and its lead over
 * random selection there. The point at which everything is labelled is excluded.
 */
export function savingOf(
  active: Curve,
  random: Curve,
  whole: Curve,
): { labels: number; tokens: number; share: number; lead: Interval } | undefined {
  const [goal] = whole.points as [Curve["points"][number]];
  const fewer = active.points.filter(({ labels }) => labels < goal.labels);
  const means = fewer.map(({ scores }) => mean(scores));
  const round = staysFrom(means, mean(goal.scores));
  const [point, rival] = [fewer[round], random.points[round]];
  if (!point || !rival) return undefined;
  const lead = acrossSeeds(point.scores.map((score, seed) => score - (rival.scores[seed] as number)));
  return { labels: point.labels, tokens: point.tokens, share: point.labels / goal.labels, lead };
}
