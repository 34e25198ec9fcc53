import type { Summary } from "../../eval/results/summary.js";
import { type Words, wordsOf } from "../../eval/results/wording.js";
import type { CsvRow } from "../csv.js";
import { type Drawing, drawPlot } from "../drawing/draw-plot.js";
import { changeChart } from "./change.js";
import type { Chart } from "./chart.js";
import { costChart } from "./cost.js";
import { coverageChart } from "./coverage.js";
import { generationBudgetChart } from "./generation-budget.js";
import { latencyChart } from "./latency.js";
import { signalsChart } from "./signals.js";
import { tokenBudgetChart } from "./token-budget.js";
import { tokensChart } from "./tokens.js";

/** Drawn twice, since a wide panel that is shrunk to a phone has text too small to read. */
export interface DrawnPanel {
  group: string;
  title: string;
  wide: Drawing;
  narrow: Drawing;
}

export interface DrawnChart extends Omit<Chart, "panels"> {
  panels: DrawnPanel[];
}

/** The first that has a panel is the main chart. */
const CHARTS = [
  costChart,
  tokensChart,
  latencyChart,
  generationBudgetChart,
  tokenBudgetChart,
  changeChart,
  coverageChart,
  signalsChart,
];

const WIDTHS = { alone: 860, paired: 540, phone: 336 };

export async function drawChart(chart: Chart): Promise<DrawnChart> {
  const width = chart.panels.length === 1 ? WIDTHS.alone : WIDTHS.paired;
  const panels: DrawnPanel[] = [];
  for (const { group, plot } of chart.panels) {
    const title = `${plot.title}, ${plot.subtitle}`;
    panels.push({ group, title, wide: await drawPlot(plot, width), narrow: await drawPlot(plot, WIDTHS.phone) });
  }
  return { ...chart, panels };
}

/** Names a line's columns for the run's measure. */
function measured(line: CsvRow, { measure, title }: Words): CsvRow {
  const named = (column: string): string => column.replace("accuracy", measure).replace("Accuracy", title);
  return Object.fromEntries(Object.entries(line).map(([column, cell]) => [named(column), cell]));
}

export async function drawCharts(summary: Summary): Promise<DrawnChart[]> {
  const drawn: DrawnChart[] = [];
  for (const describe of CHARTS) {
    const chart = describe(summary);
    drawn.push(await drawChart({ ...chart, numbers: chart.numbers.map((line) => measured(line, wordsOf(summary))) }));
  }
  return drawn;
}
