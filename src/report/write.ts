import type { ReportInput } from "../eval/results/summary.js";
import type { Curves } from "../training/curves.js";
import { annotationChart } from "./annotation/chart.js";
import { comparisonsOf } from "./annotation/comparisons.js";
import { labelsSection } from "./annotation/section.js";
import { drawChart, drawCharts } from "./charts/draw-charts.js";
import { reportPage } from "./page.js";
import { rowRecord } from "./rows.js";
import { saveReport } from "./save.js";

/**
 * Writes the page to `file`, and its charts and numbers beside it. Returns what it wrote, the page first. This module
 * loads Vega, so import it only when a report is due.
 */
export async function writeReport(
  input: ReportInput,
  file: string,
  trainings: readonly Curves[] = [],
): Promise<{ files: string[] }> {
  const { summary } = input;
  const comparisons = comparisonsOf(trainings);
  const charts = await drawCharts(summary);
  const annotation = await drawChart(annotationChart(comparisons));
  // Other empty charts name a strategy to add. This one needs a training instead, so it is left out.
  const shown = comparisons.length > 0 ? [...charts, annotation] : charts;
  const page = await reportPage(input, shown, labelsSection(comparisons));
  return saveReport(file, page, [...charts, annotation], [...summary.rows, ...summary.means].map(rowRecord));
}
