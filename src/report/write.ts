/** This module loads Vega, so import it only when a report is due. */

import { join } from "node:path";
import { withTrueAccuracy } from "../eval/results/agreement.js";
import type { ReportInput } from "../eval/results/summary.js";
import type { Curves } from "../training/curves.js";
import { annotationChart } from "./annotation/chart.js";
import { comparisonsOf } from "./annotation/comparisons.js";
import { labelsSection } from "./annotation/section.js";
import { type DrawnChart, drawChart, drawCharts } from "./charts/draw-charts.js";
import { DOWNLOAD_STYLES } from "./downloads/buttons.js";
import { DOWNLOAD_SCRIPT } from "./downloads/script.js";
import { type Html, html } from "./html.js";
import { collectQuestions } from "./questions/collect.js";
import { QUESTIONS_SCRIPT } from "./questions/script.js";
import { questionsSection } from "./questions/section.js";
import { QUESTION_STYLES } from "./questions/styles.js";
import { rowRecord } from "./rows.js";
import { saveReport } from "./save.js";
import { breakdownsSection } from "./sections/breakdowns.js";
import { chartSection } from "./sections/chart.js";
import { fold } from "./sections/figures-table.js";
import { settingsSection, warningsSection } from "./sections/lists.js";
import { tablesSection } from "./sections/tables.js";
import { thresholdsSection } from "./sections/thresholds.js";
import { TOOLTIP_SCRIPT } from "./sections/tooltip-script.js";
import { verdictsSection } from "./sections/verdicts.js";
import { pageShell } from "./shell.js";
import { REPORT_STYLES } from "./styles.js";

const MAX_BYTES = 20_000_000;
/** For the controls and notes around the questions. */
const RESERVED_BYTES = 10_000;

/** Links to the sections that this page has. */
function navigationOf(sections: readonly (readonly [id: string, text: string, section: unknown])[]): Html {
  const links = sections.map(([id, text, section]) => section !== false && html`<a href="#${id}">${text}</a>`);
  return html`<nav>${links}</nav>`;
}

function pageOf(heading: string, main: Html, navigation?: Html, script = ""): Html {
  const body = html`<header><h1>${heading}</h1>${navigation}</header>
<main>${main}</main>
<div id="tooltip" role="status" hidden></div>`;
  return pageShell({
    title: `${heading}: a thinkfold report`,
    styles: REPORT_STYLES + DOWNLOAD_STYLES + QUESTION_STYLES,
    script: TOOLTIP_SCRIPT + DOWNLOAD_SCRIPT + script,
    body,
  });
}

async function reportPage(input: ReportInput, charts: readonly DrawnChart[], afterCharts: Html | false): Promise<Html> {
  const { summary } = input;
  const [main, ...others] = charts.filter(({ panels }) => panels.length > 0);
  const empty = charts.filter(({ panels }) => panels.length === 0).map(chartSection);
  const [breakdowns, thresholds] = [breakdownsSection(summary), thresholdsSection(summary)];
  const findings = [
    verdictsSection(summary),
    main && chartSection(main),
    warningsSection(summary.warnings),
    tablesSection(summary),
    breakdowns,
    thresholds,
    html`<div id="charts">${others.map(chartSection)}${empty.length > 0 && fold("Charts that need more", "and what to add", !main, empty)}</div>`,
    afterCharts,
  ];
  const navigation = navigationOf([
    ["results", "Results", true],
    ["breakdowns", "Labels and fields", breakdowns],
    ["thresholds", "Thresholds", thresholds],
    ["charts", "More charts", true],
    ["questions", "Questions", true],
    ["settings", "Settings", true],
  ]);
  const settings = settingsSection(input.settings);
  const pageWith = (questions?: Html): Html =>
    pageOf("Which method pays", html`${findings}${questions}${settings}`, navigation, QUESTIONS_SCRIPT);

  const collected = await collectQuestions(input, MAX_BYTES - RESERVED_BYTES - pageWith().bytes);
  return pageWith(questionsSection(collected, input.questionCount));
}

/** Writes the page to `file`, and its charts and numbers beside it. Returns what it wrote, the page first. */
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
  const { rows, means } = withTrueAccuracy(summary);
  return saveReport(file, page, [...charts, annotation], [...rows, ...means].map(rowRecord));
}

/** The same for trainings alone. A `target` that is a folder gets `report.html`. */
export async function writeAnnotationReport(
  trainings: readonly Curves[],
  target: string,
): Promise<{ files: string[] }> {
  const comparisons = comparisonsOf(trainings);
  const chart = await drawChart(annotationChart(comparisons));
  const main = html`<div id="charts">${chartSection(chart)}</div>${labelsSection(comparisons)}`;
  const page = pageOf("How few labels will do", main);
  return saveReport(/\.html?$/i.test(target) ? target : join(target, "report.html"), page, [chart]);
}
