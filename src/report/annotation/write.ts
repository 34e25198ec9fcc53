import { join } from "node:path";
import type { Curves } from "../../training/curves.js";
import { drawChart } from "../charts/draw-charts.js";
import { html } from "../html.js";
import { saveReport } from "../save.js";
import { chartSection } from "../sections/chart.js";
import { TOOLTIP_SCRIPT } from "../sections/tooltip-script.js";
import { pageShell } from "../shell.js";
import { REPORT_STYLES } from "../styles.js";
import { annotationChart } from "./chart.js";
import { comparisonsOf } from "./comparisons.js";
import { labelsSection } from "./section.js";

/**
 * Writes the page to `target`, or to `report.html` in it if it is a folder, and the chart and its numbers beside the
 * page. Returns what it wrote, the page first. This module loads Vega, so import it only when a report is due.
 */
export async function writeAnnotationReport(
  trainings: readonly Curves[],
  target: string,
): Promise<{ files: string[] }> {
  const comparisons = comparisonsOf(trainings);
  const chart = await drawChart(annotationChart(comparisons));
  const page = pageShell({
    title: "How few labels will do: a thinkfold report",
    styles: REPORT_STYLES,
    script: TOOLTIP_SCRIPT,
    body: html`<header><h1>How few labels will do</h1></header>
<main><div id="charts">${chartSection(chart)}</div>${labelsSection(comparisons)}</main>
<div id="tooltip" role="status" hidden></div>`,
  });
  return saveReport(/\.html?$/i.test(target) ? target : join(target, "report.html"), page, [chart]);
}
