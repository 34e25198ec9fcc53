import type { ReportInput } from "../eval/results/summary.js";
import type { DrawnChart } from "./charts/draw-charts.js";
import { type Html, html } from "./html.js";
import { collectQuestions } from "./questions/collect.js";
import { QUESTIONS_SCRIPT } from "./questions/script.js";
import { questionsSection } from "./questions/section.js";
import { chartSection } from "./sections/chart.js";
import { settingsSection, warningsSection } from "./sections/lists.js";
import { tablesSection } from "./sections/tables.js";
import { TOOLTIP_SCRIPT } from "./sections/tooltip-script.js";
import { verdictsSection } from "./sections/verdicts.js";
import { pageShell } from "./shell.js";
import { REPORT_STYLES } from "./styles.js";

const MAX_BYTES = 20_000_000;
/** For the controls and notes around the questions. */
const RESERVED_BYTES = 10_000;

export async function reportPage(
  input: ReportInput,
  charts: readonly DrawnChart[],
  afterCharts: Html | false = false,
): Promise<Html> {
  const { summary } = input;
  const findings = [
    verdictsSection(summary),
    warningsSection(summary.warnings),
    tablesSection(summary),
    html`<div id="charts">${charts.map(chartSection)}</div>`,
    afterCharts,
  ];
  const settings = settingsSection(input.settings);
  const pageWith = (questions?: Html): Html =>
    pageShell({
      title: "Which method pays: a thinkfold report",
      styles: REPORT_STYLES,
      script: TOOLTIP_SCRIPT + QUESTIONS_SCRIPT,
      body: html`<header><h1>Which method pays</h1>
<nav><a href="#results">Results</a><a href="#charts">Charts</a><a href="#questions">Questions</a><a href="#settings">Settings</a></nav>
</header>
<main>${findings}${questions}${settings}</main>
<div id="tooltip" role="status" hidden></div>`,
    });

  const collected = await collectQuestions(input, MAX_BYTES - RESERVED_BYTES - pageWith().bytes);
  return pageWith(questionsSection(collected, input.questionCount));
}
