import type { Panel, Summary } from "../../eval/results/summary.js";
import { type Words, wordsOf } from "../../eval/results/wording.js";
import type { Coverage } from "../../stats/calibration.js";
import { counted, percent } from "../../support/format.js";
import { accuracyAxis, linearAxis } from "../drawing/axes.js";
import { type MarkerStyle, markerAt } from "../drawing/palette.js";
import type { Plot } from "../drawing/plot.js";
import { curvesOf, mainCurves, type RowCurve, thresholdsOf } from "../thresholds.js";
import type { Chart } from "./chart.js";

export function coverageChart(summary: Summary): Chart {
  const { panels, rows } = summary;
  const words = wordsOf(summary);
  const all = panels
    .map((panel) => ({ panel, curves: curvesOf(panel, rows) }))
    .filter(({ curves }) => curves.length > 0);
  const drawn = all.map(({ panel }) => ({ panel, curves: mainCurves(panel, summary) }));
  const strategies = [...new Set(drawn.flatMap(({ curves }) => curves.map(({ row }) => row.strategy)))];
  const markerOf = (strategy: string): MarkerStyle => ({ ...markerAt(strategies.indexOf(strategy)), radius: 3.5 });
  return {
    name: "accuracy-vs-share-answered",
    title: `${words.title} against the share answered`,
    caption:
      "What you get by taking only the surest answers and passing the rest to a person. A line that rises to the " +
      "left has a confidence worth using; its left end rests on few questions.",
    whenEmpty: "Add a strategy that gives a confidence, such as --strategy cons@8, to draw this chart.",
    legend: strategies.map((text) => ({ text, marker: markerOf(text), stroke: { ...markerOf(text), width: 2 } })),
    panels: drawn.map(({ panel, curves }) => ({ group: panel.dataset, plot: plotOf(panel, curves, markerOf, words) })),
    numbers: all.flatMap(({ curves }) =>
      curves.flatMap(({ row: { model, dataset, strategy, questions, confidenceKind = null }, curve }) =>
        thresholdsOf(curve, questions).map(({ threshold, answered, right }) => ({
          ...{ model, dataset, strategy, confidenceKind, threshold, answered: answered.value, accuracy: right.value },
          ...{ low: right.low, high: right.high, answeredLow: answered.low, answeredHigh: answered.high },
          questionsAnswered: answered.count,
        })),
      ),
    ),
  };
}

function plotOf(
  { model, dataset }: Panel,
  curves: readonly RowCurve[],
  markerOf: (strategy: string) => MarkerStyle,
  words: Words,
): Plot {
  const accuracies = curves.flatMap(({ curve }) => curve.map(({ accuracy }) => accuracy));
  const y = accuracyAxis(accuracies.map((value) => ({ value, low: value, high: value })));
  const placeOf = ({ answered, accuracy }: Coverage): { x: number; y: number } => ({ x: answered, y: accuracy });
  return {
    title: model,
    subtitle: `${dataset}, ${counted(Math.max(...curves.map(({ row }) => row.questions)), "question")}`,
    x: linearAxis("Share of the questions answered", [0, 1], (share) => percent(share, 0)),
    y: { ...y, title: `${words.title} on those answered` },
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
          `${words.title} ${percent(point.accuracy)} on those`,
        ],
      })),
    ),
  };
}
