import { groupBy } from "../../support/group-by.js";
import type { DrawnChart } from "../charts/draw-charts.js";
import { toCsv } from "../csv.js";
import { svgFile } from "../drawing/svg-file.js";
import type { ChartFiles } from "./buttons.js";

export function chartFiles(chart: DrawnChart): ChartFiles {
  const byGroup = [...groupBy(chart.panels, (panel) => panel.group).values()].map((all) => all.map(({ wide }) => wide));
  // With one model every group is a single panel, and those read better side by side.
  const groups = byGroup.every((group) => group.length === 1) ? [byGroup.flat()] : byGroup;
  return { svg: svgFile({ ...chart, groups }), csv: toCsv(chart.numbers) };
}
