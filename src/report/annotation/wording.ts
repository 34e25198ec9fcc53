import { whole } from "../../support/format.js";
import { estimateMark } from "../format.js";
import { allSavings, type Comparison, type Point, type Saving, type Series } from "./comparisons.js";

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
  `${estimateMark(estimated)}${whole(cost)} ${unit}`;

export const ratioText = (ratio: number): string => `${ratio.toFixed(ratio < 1 ? 2 : 1)}×`;

export function curveName({ labeller, selection }: Series): string {
  return `${labeller}, ${selection === "all" ? "all labelled" : selection}`;
}

export function headingOf({ data, test, testRows }: Comparison): string {
  return `trained on ${data}, tested on ${test} (${whole(testRows)} solutions)`;
}

function savingSentence({ pipeline, curve, point, ratio }: Saving, measured: Measured): string {
  const using = curve.labeller === pipeline.labeller ? "" : ` with ${curve.labeller}`;
  const chooser = `${curve.selection === "active" ? "Active" : "Random"} selection${using}`;
  if (!point) return `${chooser} does not hold that score.`;
  return `${chooser} holds that score from ${costText(point, measured)}${ratio === null ? "" : ` (${ratioText(ratio)})`}.`;
}

/** A paragraph for each pipeline that labels everything. */
export function paragraphsOf(comparison: Comparison): string[] {
  const savings = allSavings(comparison);
  return comparison.series
    .filter(({ selection }) => selection === "all")
    .map((pipeline) => {
      const target = pipeline.points.at(-1) as Point;
      const score = `${METRIC_NAMES[comparison.metric]} of ${scoreText(target.score, comparison)}`;
      return [
        `Labelling everything with ${pipeline.labeller} gives an ${score} for ${costText(target, comparison)}.`,
        ...savings.filter((saving) => saving.pipeline === pipeline).map((saving) => savingSentence(saving, comparison)),
      ].join(" ");
    });
}
