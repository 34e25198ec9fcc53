import { isOracle } from "../../eval/results/row-spec.js";
import type { Family, Row } from "../../eval/results/summary.js";
import { type MarkerShape, markerAt } from "../drawing/palette.js";
import type { Chart } from "./chart.js";

export const FAMILY_MARKERS: Readonly<Record<Family, MarkerShape>> = {
  baseline: markerAt(1),
  selection: markerAt(0),
  budget: markerAt(2),
  search: markerAt(3),
  correction: markerAt(4),
};

/** The families among the rows. A ceiling has a marker of its own. */
export function familyLegend(rows: readonly Row[]): Chart["legend"] {
  return Object.entries(FAMILY_MARKERS)
    .filter(([family]) => rows.some((row) => row.family === family && !isOracle(row)))
    .map(([text, marker]) => ({ text, marker }));
}
