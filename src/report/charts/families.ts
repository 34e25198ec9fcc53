import { isOracle } from "../../eval/results/row-spec.js";
import type { Family, Row } from "../../eval/results/summary.js";
import { type MarkerStyle, markerAt } from "../drawing/palette.js";
import type { Chart } from "./chart.js";

export const FAMILY_MARKERS: Readonly<Record<Family, MarkerStyle>> = {
  baseline: markerAt(1),
  selection: markerAt(0),
  budget: markerAt(2),
  search: markerAt(3),
  correction: markerAt(4),
};

/** An entry for each family among the rows. pass@n does not count, as it has its own marker. */
export function familyLegend(rows: readonly Row[]): Chart["legend"] {
  return Object.entries(FAMILY_MARKERS)
    .filter(([family]) => rows.some((row) => row.family === family && !isOracle(row)))
    .map(([text, marker]) => ({ text, marker }));
}
