/** Groups training curves that can share a panel, and works out how much labelling each kind of selection saves. */

import { mean } from "../../stats/mean.js";
import { groupBy } from "../../support/group-by.js";
import { staysFrom } from "../../training/compare.js";
import type { Curve, Curves } from "../../training/curves.js";

export interface Point {
  /** In the unit of its comparison. */
  cost: number;
  labels: number;
  tokens: number;
  /** The tokens are partly estimates. */
  estimated: boolean;
  /** The mean over the seeds, and the lowest and the highest of them. */
  score: number;
  low: number;
  high: number;
  seeds: number;
}

export interface Series extends Pick<Curve, "labeller" | "selection"> {
  /** In rising cost. */
  points: Point[];
}

export interface Comparison extends Pick<Curves, "backbone" | "data" | "test" | "testRows" | "metric"> {
  unit: Curve["unit"];
  series: Series[];
}

/** The point from which a curve stays at or above `target`, the result of a pipeline that labels everything. */
export interface Saving {
  pipeline: Series;
  target: Point;
  curve: Series;
  /** Undefined where it never does. */
  point: Point | undefined;
  /** The pipeline's cost over the point's. Null without a point, or where one of them cost nothing. */
  ratio: number | null;
}

function seriesOf({ labeller, selection, unit, estimated = false, points }: Curve): Series {
  const measured = points.map(({ labels, tokens, scores }): Point => {
    const [low, high] = [Math.min(...scores), Math.max(...scores)];
    const cost = unit === "tokens" ? tokens : labels;
    return { cost, labels, tokens, estimated, score: mean(scores), low, high, seeds: scores.length };
  });
  return { labeller, selection, points: measured.sort((a, b) => a.cost - b.cost) };
}

/** Scores on different tests, or costs in different units, never share a panel. */
export function comparisonsOf(trainings: readonly Curves[]): Comparison[] {
  const all = trainings.flatMap(({ backbone, data, test, testRows, metric, curves }) =>
    curves.map((curve) => ({ setting: { backbone, data, test, testRows, metric, unit: curve.unit }, curve })),
  );
  return [...groupBy(all, ({ setting }) => JSON.stringify(setting)).values()].map((members) => {
    const distinct = new Map(members.map(({ curve }) => [JSON.stringify(curve), curve]));
    return { ...(members[0] as (typeof all)[number]).setting, series: [...distinct.values()].map(seriesOf) };
  });
}

/** Only measured points count: nothing is interpolated. */
export function allSavings({ series }: Comparison): Saving[] {
  const curves = series.filter(({ selection }) => selection !== "all");
  return series
    .filter(({ selection }) => selection === "all")
    .flatMap((pipeline) => {
      const target = pipeline.points.at(-1) as Point;
      return curves.map((curve): Saving => {
        // A point that has all the labels of the same labeller is the target itself, and saves nothing.
        const points = curve.points.filter(
          ({ labels }) => curve.labeller !== pipeline.labeller || labels < target.labels,
        );
        const scores = points.map(({ score }) => score);
        const point = points[staysFrom(scores, target.score)];
        const ratio = point && point.cost > 0 && target.cost > 0 ? target.cost / point.cost : null;
        return { pipeline, target, curve, point, ratio };
      });
    });
}
