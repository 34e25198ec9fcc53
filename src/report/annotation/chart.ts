/** A probe's score against what its labels cost, after the first figure of ActPRM (Duan et al., arXiv 2504.10559). */

import { counted, whole } from "../../support/format.js";
import { groupBy } from "../../support/group-by.js";
import { ANNOTATION_CHART } from "../../training/curves.js";
import type { Chart } from "../charts/chart.js";
import { accuracyDot } from "../charts/row-dot.js";
import type { CsvRow } from "../csv.js";
import { type Axis, type CountAxis, countAxis, linearAxis } from "../drawing/axes.js";
import { colourAt, DASHED, DOTTED, FOREGROUND, type MarkerStyle, SHAPES, STAR } from "../drawing/palette.js";
import type { Dot, Plot, PlotLine, Stroke } from "../drawing/plot.js";
import { allSavings, type Comparison, type Point, type Saving, type Series } from "./comparisons.js";
import { curveName, headingOf, METRIC_NAMES, ratioText, scoreText, spreadText } from "./wording.js";

const GUIDE: Stroke = { colour: FOREGROUND, dash: DOTTED };
const REACHED: MarkerStyle = { colour: FOREGROUND, shape: SHAPES.circle, hollow: true, radius: 8 };
const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹";
const X_TITLES = { tokens: "Annotation tokens (log₂ scale)", labels: "Solutions labelled (log₂ scale)" };
const Y_TITLES = { f1: "F1 on the first wrong step", auc: "AUC within a question" };

type SeriesStyle = { marker: MarkerStyle; stroke?: Stroke };

function seriesStyle(selection: Series["selection"], colour: string): SeriesStyle {
  if (selection === "all") return { marker: { colour, shape: STAR, radius: 8 } };
  if (selection === "active") return { marker: { colour, shape: SHAPES.circle }, stroke: { colour, width: 2 } };
  return { marker: { colour, shape: SHAPES.square, hollow: true, radius: 3.5 }, stroke: { colour, dash: DASHED } };
}

export function annotationChart(comparisons: readonly Comparison[]): Chart {
  const all = comparisons.flatMap(({ series }) => series);
  const labellers = [...new Set(all.map(({ labeller }) => labeller))];
  const styleOf = ({ selection, labeller }: Series): SeriesStyle =>
    seriesStyle(selection, colourAt(labellers.indexOf(labeller)));
  const metrics = [...new Set(comparisons.map(({ metric }) => METRIC_NAMES[metric]))];
  const isMarked = comparisons.some((comparison) => bestSavings(comparison).some(({ point }) => point));
  return {
    name: ANNOTATION_CHART,
    title: `${metrics.join(" and ")} against the cost of labels`,
    caption:
      "A star is a pipeline that labels every solution. Its ratio is its cost over that of the point from which " +
      "active selection holds its score. Points are means over the seeds, and bars run from the lowest seed to " +
      "the highest.",
    whenEmpty: "Run thinkfold verifier train to draw this chart.",
    legend: [
      ...new Map(all.map((series) => [curveName(series), { text: curveName(series), ...styleOf(series) }])).values(),
      ...(isMarked ? [{ text: "active holds a star's score from here", marker: REACHED, stroke: GUIDE }] : []),
    ],
    panels: comparisons.map((comparison) => ({ group: comparison.backbone, plot: plotOf(comparison, styleOf) })),
    numbers: comparisons.flatMap(numbersOf),
  };
}

/** For each pipeline that labels everything, the active curve that reaches its score most cheaply. */
function bestSavings(comparison: Comparison): Saving[] {
  const active = allSavings(comparison).filter(({ curve }) => curve.selection === "active");
  const costOf = ({ point }: Saving): number => point?.cost ?? Number.MAX_VALUE;
  return [...groupBy(active, ({ pipeline }) => String(comparison.series.indexOf(pipeline))).values()].map(
    (savings) => savings.sort((a, b) => costOf(a) - costOf(b))[0] as Saving,
  );
}

/** Writes a tick as a power of 2, since token counts have too many digits for an axis. */
function asPower({ value, label }: Axis["ticks"][number]): Axis["ticks"][number] {
  if (label === "0" || value < 1) return { value, label };
  return { value, label: `2${[...String(Math.log2(value))].map((digit) => SUPERSCRIPTS[Number(digit)]).join("")}` };
}

function tooltipOf(series: Series, point: Point, comparison: Comparison): string[] {
  const spread = spreadText(point, comparison);
  return [
    curveName(series),
    `${METRIC_NAMES[comparison.metric]} ${scoreText(point.score, comparison)}`,
    `${counted(point.seeds, "seed")}${spread ? `: ${spread}` : ""}`,
    `${whole(point.labels)} labelled${comparison.unit === "tokens" ? `, for ${whole(point.tokens)} tokens` : ""}`,
  ];
}

function ratioMarks({ target, point }: Saving, x: CountAxis): { lines: PlotLine[]; dots: Dot[] } {
  if (!point) return { lines: [], dots: [] };
  const [from, to] = [x.at(point.cost), x.at(target.cost)];
  const corner = { x: from, y: target.score };
  return {
    lines: [{ ...GUIDE, through: [{ x: from, y: point.score }, corner, { x: to, y: target.score }] }],
    dots: [{ x: from, y: point.score, marker: REACHED }],
  };
}

function plotOf(comparison: Comparison, styleOf: (series: Series) => SeriesStyle): Plot {
  const { backbone, metric, unit, series } = comparison;
  const points = series.flatMap((one) => one.points);
  const costs = points.map(({ cost }) => cost);
  const x = countAxis(X_TITLES[unit], costs, 2);
  if (unit === "tokens") x.ticks = x.ticks.map(asPower);
  const scores = points.flatMap(({ low, high }) => [low, high]);
  const y = linearAxis(Y_TITLES[metric], scores, (score) => (metric === "f1" ? whole(100 * score) : score.toFixed(2)));
  // Active and random often have the same number of labels, and their bars would hide each other.
  const dodge = (x.domain[1] / x.domain[0]) ** 0.007;
  const place = ({ selection }: Series, { cost }: Point): number => x.at(cost) * (selection === "random" ? dodge : 1);
  const savings = bestSavings(comparison);
  const dotOf = (one: Series, point: Point): Dot => {
    const ratio = savings.find(({ target }) => target === point)?.ratio;
    const label = [one.labeller, ...(ratio ? [`${ratioText(ratio)} the cost`] : [])];
    return {
      ...accuracyDot(place(one, point), { ...point, value: point.score }),
      marker: styleOf(one).marker,
      tooltip: tooltipOf(one, point, comparison),
      ...(one.selection === "all" && { label, bold: true }),
    };
  };
  const marks = savings.map((saving) => ratioMarks(saving, x));
  // Stars are drawn last, on top.
  const ordered = [...series].sort((a, b) => Number(a.selection === "all") - Number(b.selection === "all"));
  return {
    title: backbone,
    subtitle: headingOf(comparison),
    notes: savings.flatMap(({ point, pipeline }) =>
      point ? [] : `Active selection does not hold the score of ${curveName(pipeline)}.`,
    ),
    x,
    y: { ...y, ticks: y.ticks.filter(({ value }) => value >= 0 && value <= 1) },
    lines: [
      ...series.flatMap((one) => {
        const { stroke } = styleOf(one);
        return stroke
          ? { ...stroke, through: one.points.map((point) => ({ x: place(one, point), y: point.score })) }
          : [];
      }),
      ...marks.flatMap(({ lines }) => lines),
    ],
    dots: [
      ...marks.flatMap(({ dots }) => dots),
      ...ordered.flatMap((one) => one.points.map((point) => dotOf(one, point))),
    ],
  };
}

function numbersOf(comparison: Comparison): CsvRow[] {
  const { backbone, data, test, metric, unit, series } = comparison;
  const savings = bestSavings(comparison);
  return series.flatMap(({ labeller, selection, points }) =>
    points.map((point) => {
      const { labels, tokens, score, low, high, seeds } = point;
      const saving = savings.find(({ target }) => target === point);
      return {
        ...{ backbone, data, test, metric, labeller, selection, labels, tokens: unit === "tokens" ? tokens : null },
        ...{ score, low, high, seeds, activeReachesAt: saving?.point?.cost ?? null, costRatio: saving?.ratio ?? null },
      };
    }),
  );
}
