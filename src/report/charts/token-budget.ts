import type { Panel, Summary } from "../../eval/results/summary.js";
import { type Words, wordsOf } from "../../eval/results/wording.js";
import { percent, whole } from "../../support/format.js";
import { groupBy } from "../../support/group-by.js";
import type { CsvRow } from "../csv.js";
import { countAxis } from "../drawing/axes.js";
import { colourAt, DASHED, DOTTED, FOREGROUND, type MarkerStyle, markerAt, SHAPES } from "../drawing/palette.js";
import { type Dot, horizontalLine, type Plot, type Stroke, verticalLine } from "../drawing/plot.js";
import { signedPoints } from "../format.js";
import { accuracyOf, isScored, type ScoredRow } from "../rows.js";
import type { Chart } from "./chart.js";
import { accuracyDot, accuracyLine, measureAxis, rowNumbers, rowTooltip } from "./row-dot.js";

type Unconstrained = NonNullable<Panel["unconstrained"]>;

interface Sweep {
  panel: Panel;
  unconstrained: Unconstrained;
  /** In rising cap. */
  rows: ScoredRow[];
  /** The `no-think` strategy, where it was run. */
  thinkingOff: ScoredRow[];
}

const KEPT_SHARES = [0.9, 0.95];
const GUIDE: Stroke = { colour: colourAt(1), dash: DASHED };
const NO_CAP = { marker: { colour: FOREGROUND, shape: SHAPES.diamond }, stroke: { colour: FOREGROUND, dash: DOTTED } };
const THINKING_OFF: MarkerStyle = { colour: colourAt(3), shape: SHAPES.square };

export function tokenBudgetChart(summary: Summary): Chart {
  const words = wordsOf(summary);
  const capped = summary.rows
    .filter(isScored)
    .filter((row) => row.family === "budget")
    .sort((a, b) => a.n - b.n);
  const sweeps = summary.panels.flatMap((panel): Sweep[] => {
    const { model, dataset, unconstrained } = panel;
    const isOwn = (row: ScoredRow): boolean => row.model === model && row.dataset === dataset;
    const rows = capped.filter(isOwn);
    const thinkingOff = summary.rows.filter(isScored).filter((row) => isOwn(row) && row.strategy === "no-think");
    return unconstrained && rows.length > 0 ? [{ panel, unconstrained, rows, thinkingOff }] : [];
  });
  const methods = [...new Set(capped.map((row) => row.method))];
  // Even indices only, as the colours at 1 and 3 are for the guides and `no-think`.
  const markerOf = (method: string): MarkerStyle => markerAt(2 * methods.indexOf(method));
  return {
    name: "accuracy-vs-token-budget",
    title: `${words.title} against enforced token budget`,
    caption:
      `Each label gives the relative change in ${words.measure}, and in the tokens really used, against the unconstrained ` +
      "run. Bars are 95% intervals.",
    whenEmpty: "Add a sweep such as --strategy budget@64,128,256 to draw this chart.",
    legend: [
      ...methods.map((method) => ({ text: `${method}, at its cap`, marker: markerOf(method) })),
      { text: "tokens used", marker: usedMarker(markerAt(0)) },
      { text: "unconstrained", ...NO_CAP },
      ...(sweeps.some(({ thinkingOff }) => thinkingOff.length > 0)
        ? [{ text: "thinking off", marker: THINKING_OFF }]
        : []),
      { text: `cheapest to keep 90% or 95% of its ${words.measure}`, stroke: GUIDE },
    ],
    panels: sweeps.map((sweep) => ({ group: sweep.panel.dataset, plot: plotOf(sweep, markerOf, words) })),
    numbers: sweeps.flatMap(numbersOf),
  };
}

/** The row with the lowest cap that keeps this share of the unconstrained accuracy. */
function cheapestKeeping(rows: readonly ScoredRow[], accuracy: number, share: number): ScoredRow | undefined {
  // The tolerance keeps a row that sits exactly on the line, as 0.72 of 0.8 does.
  return rows.filter((row) => row.accuracy >= share * accuracy - 1e-9).sort((a, b) => a.n - b.n)[0];
}

function usedMarker({ colour }: MarkerStyle): MarkerStyle {
  return { colour, shape: SHAPES.circle, hollow: true, radius: 2.5 };
}

/** Null where the unconstrained value is zero. */
function relativeChange(value: number, unconstrained: number): number | null {
  return unconstrained > 0 ? value / unconstrained - 1 : null;
}

function changeLines(row: ScoredRow, { accuracy, tokens }: Unconstrained, words: Words): string[] {
  const accuracyChange = relativeChange(row.accuracy, accuracy.value);
  const tokenChange = relativeChange(row.tokens, tokens);
  return [
    accuracyChange !== null && `${signedPoints(accuracyChange)}% ${words.measure}`,
    tokenChange !== null && `${signedPoints(tokenChange, 0)}% tokens`,
  ].filter((line) => line !== false);
}

function tooltipOf(row: ScoredRow, unconstrained: Unconstrained, words: Words): string[] {
  return [
    ...rowTooltip(row, words),
    ...changeLines(row, unconstrained, words).map((line) => `${line} against unconstrained`),
  ];
}

function plotOf(
  { panel, unconstrained, rows, thinkingOff }: Sweep,
  markerOf: (method: string) => MarkerStyle,
  words: Words,
): Plot {
  const { accuracy, tokens } = unconstrained;
  const counts = [tokens, ...rows.flatMap((row) => [row.n, row.tokens]), ...thinkingOff.map((row) => row.tokens)];
  const x = countAxis("Tokens per question (log scale)", counts, 2);
  const y = measureAxis([accuracy, ...[...rows, ...thinkingOff].map(accuracyOf)], words);
  // Leave space at the top right, where most labels go.
  x.domain[1] *= 1.3;
  y.domain[1] += 0.1 * (y.domain[1] - y.domain[0]);

  const guides = KEPT_SHARES.map((share) => ({
    share: `${share * 100}%`,
    cap: cheapestKeeping(rows, accuracy.value, share)?.n,
  }));
  const missed = guides.find(({ cap }) => cap === undefined);
  const caps = [...new Set(guides.flatMap(({ cap }) => cap ?? []))];
  const guideLabels = caps.map((cap, index): Dot => {
    const shares = guides.filter((guide) => guide.cap === cap).map(({ share }) => share);
    const height = y.domain[0] + (0.04 + 0.07 * index) * (y.domain[1] - y.domain[0]);
    return { x: x.at(cap), y: height, label: [`${whole(cap)} keeps ${shares.join(" and ")}`], bold: true };
  });

  return {
    title: panel.model,
    subtitle: panel.dataset,
    notes: missed ? [`No budget here keeps ${missed.share} of the unconstrained ${words.measure}.`] : [],
    x,
    y,
    lines: [
      horizontalLine(x, accuracy.value, NO_CAP.stroke),
      ...caps.map((cap) => verticalLine(y, x.at(cap), GUIDE)),
      ...[...groupBy(rows, (row) => row.method)].map(([method, sweep]) => ({
        colour: markerOf(method).colour,
        width: 2,
        through: sweep.map((row) => ({ x: x.at(row.n), y: row.accuracy })),
      })),
      ...rows.map((row) => ({
        colour: markerOf(row.method).colour,
        width: 0.75,
        through: [row.n, row.tokens].map((count) => ({ x: x.at(count), y: row.accuracy })),
      })),
    ],
    dots: [
      ...rows.map((row) => ({ x: x.at(row.tokens), y: row.accuracy, marker: usedMarker(markerOf(row.method)) })),
      ...rows.map((row) => ({
        ...accuracyDot(x.at(row.n), accuracyOf(row)),
        marker: markerOf(row.method),
        label: [`cap ${whole(row.n)}, used ${whole(row.tokens)}`, ...changeLines(row, unconstrained, words)],
        tooltip: tooltipOf(row, unconstrained, words),
      })),
      {
        ...accuracyDot(x.at(tokens), accuracy),
        marker: NO_CAP.marker,
        label: ["unconstrained", `${percent(accuracy.value)}, ${whole(tokens)} tokens`],
        bold: true,
        tooltip: ["Unconstrained", accuracyLine(accuracy, words), `${whole(tokens)} tokens a question`],
      },
      ...thinkingOff.map((row) => ({
        ...accuracyDot(x.at(row.tokens), accuracyOf(row)),
        marker: THINKING_OFF,
        label: ["thinking off", `${percent(row.accuracy)}, ${whole(row.tokens)} tokens`],
        bold: true,
        tooltip: tooltipOf(row, unconstrained, words),
      })),
      ...guideLabels,
    ],
  };
}

function numbersOf({ unconstrained: { accuracy, tokens }, rows, thinkingOff }: Sweep): CsvRow[] {
  return [...rows, ...thinkingOff].map((row) => ({
    ...rowNumbers(row),
    cap: thinkingOff.includes(row) ? null : row.n,
    relativeAccuracyChange: relativeChange(row.accuracy, accuracy.value),
    relativeTokenChange: relativeChange(row.tokens, tokens),
    unconstrainedAccuracy: accuracy.value,
    unconstrainedLow: accuracy.low,
    unconstrainedHigh: accuracy.high,
    unconstrainedTokens: tokens,
    ...Object.fromEntries(
      KEPT_SHARES.map((share) => [
        `cheapestKeeping${share * 100}`,
        cheapestKeeping(rows, accuracy.value, share) === row,
      ]),
    ),
  }));
}
