import type { Panel, Row, Summary } from "../../eval/results/summary.js";
import type { Coverage } from "../../stats/calibration.js";
import { counted, percent } from "../../support/format.js";
import { groupBy } from "../../support/group-by.js";
import { accuracyAxis, linearAxis } from "../drawing/axes.js";
import { type MarkerStyle, markerAt } from "../drawing/palette.js";
import type { Plot } from "../drawing/plot.js";
import { isAuto, isPlainVote } from "../rows.js";
import type { Chart } from "./chart.js";

interface Curve {
  row: Row;
  curve: Coverage[];
}

const MAX_LINES = 5;
const MAX_AUTO_LINES = 2;

export function coverageChart({ panels, rows }: Summary): Chart {
  const all = panels
    .map((panel) => ({ panel, curves: curvesOf(panel, rows) }))
    .filter(({ curves }) => curves.length > 0);
  const drawn = all.map(({ panel, curves }) => ({ panel, curves: curvesToDraw(curves) }));
  const strategies = [...new Set(drawn.flatMap(({ curves }) => curves.map(({ row }) => row.strategy)))];
  const markerOf = (strategy: string): MarkerStyle => ({ ...markerAt(strategies.indexOf(strategy)), radius: 3.5 });
  return {
    name: "accuracy-vs-share-answered",
    title: "Accuracy against the share answered",
    caption:
      "What you get by taking only the surest answers and passing the rest to a person. A line that rises to the " +
      "left has a confidence worth using; its left end rests on few questions.",
    whenEmpty: "Add a strategy that gives a confidence, such as --strategy cons@8, to draw this chart.",
    legend: strategies.map((text) => ({ text, marker: markerOf(text), stroke: { ...markerOf(text), width: 2 } })),
    panels: drawn.map(({ panel, curves }) => ({ group: panel.dataset, plot: plotOf(panel, curves, markerOf) })),
    numbers: all.flatMap(({ curves }) =>
      curves.flatMap(({ row: { model, dataset, strategy, confidenceKind = null }, curve }) =>
        curve.map((point) => ({ model, dataset, strategy, confidenceKind, ...point })),
      ),
    ),
  };
}

function curvesOf({ model, dataset, coverage = [] }: Panel, rows: readonly Row[]): Curve[] {
  return coverage.flatMap(({ strategy, curve }) => {
    const row = rows.find((one) => one.model === model && one.dataset === dataset && one.strategy === strategy);
    return row ? { row, curve } : [];
  });
}

/** `auto`, the two largest plain votes, and then each other method at its largest n. */
function curvesToDraw(curves: readonly Curve[]): Curve[] {
  const largestFirst = curves.toSorted((a, b) => b.row.n - a.row.n);
  // `auto` with no options comes first, and then its variants from the most tokens to the fewest.
  const isDefault = ({ row }: Curve): number => Number(!row.strategy.includes(":"));
  const autos = curves
    .filter(({ row }) => isAuto(row))
    .sort((a, b) => isDefault(b) - isDefault(a) || b.row.tokens - a.row.tokens);
  const votes = largestFirst.filter(({ row }) => isPlainVote(row));
  const others = largestFirst.filter((one) => !autos.includes(one) && !votes.includes(one));
  const eachOther = [...groupBy(others, ({ row }) => row.method).values()].flatMap((sweep) => sweep.slice(0, 1));
  return [...autos.slice(0, MAX_AUTO_LINES), ...votes.slice(0, 2), ...eachOther].slice(0, MAX_LINES);
}

function plotOf(
  { model, dataset }: Panel,
  curves: readonly Curve[],
  markerOf: (strategy: string) => MarkerStyle,
): Plot {
  const accuracies = curves.flatMap(({ curve }) => curve.map(({ accuracy }) => accuracy));
  const y = accuracyAxis(accuracies.map((value) => ({ value, low: value, high: value })));
  const placeOf = ({ answered, accuracy }: Coverage): { x: number; y: number } => ({ x: answered, y: accuracy });
  return {
    title: model,
    subtitle: `${dataset}, ${counted(Math.max(...curves.map(({ row }) => row.questions)), "question")}`,
    x: linearAxis("Share of the questions answered", [0, 1], (share) => percent(share, 0)),
    y: { ...y, title: "Accuracy on those answered" },
    lines: curves.map(({ row, curve }) => ({
      colour: markerOf(row.strategy).colour,
      width: 2,
      through: curve.map(placeOf),
    })),
    dots: curves.flatMap(({ row, curve }) =>
      curve.map((point) => ({
        ...placeOf(point),
        marker: markerOf(row.strategy),
        tooltip: [
          row.strategy,
          `${row.confidenceKind === "share" ? "Share of the vote" : "Confidence"} at least ${point.threshold}`,
          `Answers ${percent(point.answered)} of the questions`,
          `Accuracy ${percent(point.accuracy)} on those`,
        ],
      })),
    ),
  };
}
