import { whole } from "../../support/format.js";
import { about } from "../format.js";
import { type Comparison, type Match, matchesOf, type Point, type Series } from "./comparisons.js";

type Measured = Pick<Comparison, "metric" | "unit">;

export const METRIC_NAMES = { f1: "F1", auc: "AUC" };

export function scoreText(score: number, { metric }: Pick<Measured, "metric">): string {
  return metric === "f1" ? (100 * score).toFixed(1) : score.toFixed(3);
}

/** Null with one seed. */
export function spreadText({ low, high, seeds }: Point, measured: Measured): string | null {
  return seeds > 1 ? `${scoreText(low, measured)} to ${scoreText(high, measured)}` : null;
}

const costText = ({ cost, estimated }: Point, { unit }: Measured): string =>
  `${about(estimated)}${whole(cost)} ${unit}`;

export const ratioText = (ratio: number): string => `${ratio.toFixed(ratio < 1 ? 2 : 1)}×`;

export function curveName({ labeller, selection }: Series): string {
  return `${labeller}, ${selection === "all" ? "all labelled" : selection}`;
}

export function headingOf({ data, test, testRows }: Comparison): string {
  return `trained on ${data}, tested on ${test} (${whole(testRows)} solutions)`;
}

function matchSentence({ pipeline, curve, point, ratio }: Match, measured: Measured): string {
  const using = curve.labeller === pipeline.labeller ? "" : ` with ${curve.labeller}`;
  const chooser = `${curve.selection === "active" ? "Active" : "Random"} selection${using}`;
  if (!point) return `${chooser} does not hold that score.`;
  return `${chooser} holds that score from ${costText(point, measured)}${ratio === null ? "" : ` (${ratioText(ratio)})`}.`;
}

/** A paragraph for each pipeline that labels everything. */
export function paragraphsOf(comparison: Comparison): string[] {
  const matches = matchesOf(comparison);
  return comparison.series
    .filter(({ selection }) => selection === "all")
    .map((pipeline) => {
      const star = pipeline.points.at(-1) as Point;
      const score = `${METRIC_NAMES[comparison.metric]} of ${scoreText(star.score, comparison)}`;
      return [
        `Labelling everything with ${pipeline.labeller} gives an ${score} for ${costText(star, comparison)}.`,
        ...matches.filter((match) => match.pipeline === pipeline).map((match) => matchSentence(match, comparison)),
      ].join(" ");
    });
}
