import { whole } from "../format.js";
import type { Comparison, Match, Point, Series } from "./comparisons.js";

type Measured = Pick<Comparison, "metric" | "unit">;

export const METRIC_NAMES = { f1: "F1", auc: "AUC" };

export function scoreText(score: number, { metric }: Measured): string {
  return metric === "f1" ? (100 * score).toFixed(1) : score.toFixed(3);
}

/** Null with one seed. */
export function spreadText({ low, high, seeds }: Point, measured: Measured): string | null {
  return seeds > 1 ? `${scoreText(low, measured)} to ${scoreText(high, measured)}` : null;
}

export const costText = ({ cost }: Point, { unit }: Measured): string => `${whole(cost)} ${unit}`;

export const ratioText = (ratio: number): string => `${ratio.toFixed(ratio < 1 ? 2 : 1)}×`;

export function seriesName({ labeller, selection }: Series): string {
  return `${labeller}, ${selection === "all" ? "all labelled" : selection}`;
}

export function headingOf({ data, test, testRows }: Comparison): string {
  return `trained on ${data}, tested on ${test} (${whole(testRows)} solutions)`;
}

export function matchSentence({ pipeline, star, curve, point, ratio }: Match, measured: Measured): string {
  const chooser = `${curve.selection === "active" ? "Active" : "Random"} selection with ${curve.labeller}`;
  const goal = `the ${METRIC_NAMES[measured.metric]} of labelling everything with ${pipeline.labeller}`;
  const target = `${goal} (${scoreText(star.score, measured)} for ${costText(star, measured)})`;
  if (!point) return `${chooser} does not reach ${target}.`;
  return `${chooser} first reaches ${target} at ${costText(point, measured)}${ratio === null ? "" : `: a cost ratio of ${ratioText(ratio)}`}.`;
}
