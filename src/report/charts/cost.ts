import { isOracle } from "../../eval/results/row-spec.js";
import type { Row, Summary, Verdict } from "../../eval/results/summary.js";
import {
  fullName,
  isSamePlace,
  PER_PRICED,
  PRICED_QUESTIONS,
  type Words,
  wordsOf,
} from "../../eval/results/wording.js";
import { countAxis } from "../drawing/axes.js";
import { type MarkerStyle, markerAt } from "../drawing/palette.js";
import type { Dot, Plot } from "../drawing/plot.js";
import { isPicked, leadingVerdicts, overallFor } from "../picks.js";
import { accuracyOf, isScored, type ScoredRow } from "../rows.js";
import type { Chart } from "./chart.js";
import { FRONT_CAPTION, frontLegend, PARETO_LINE, paretoFront, withVerdictMarks } from "./front.js";
import { accuracyDot, measureAxis, rowNumbers, rowTooltip } from "./row-dot.js";

interface Points {
  verdict: Verdict;
  /** The cheapest first. */
  rows: ScoredRow[];
  front: ScoredRow[];
}

/** With more points, only the front and the verdict's are labelled. */
const MAX_ALL_LABELLED = 16;

const pricedCost = (row: Row): number => PRICED_QUESTIONS * (row.cost as number);

export function costChart(summary: Summary): Chart {
  const words = wordsOf(summary);
  const sets = leadingVerdicts(summary)
    .filter(({ costMeasure }) => costMeasure === "money")
    .map((verdict): Points => {
      const all =
        overallFor(summary, verdict.dataset)?.ranking ?? summary.rows.filter((row) => isSamePlace(row, verdict));
      const rows = all
        .filter(isScored)
        .filter((row) => !isOracle(row))
        .sort((a, b) => pricedCost(a) - pricedCost(b));
      return { verdict, rows, front: paretoFront(rows, pricedCost) };
    })
    .filter(({ rows }) => rows.length > 0);
  const models = [...new Set(sets.flatMap(({ rows }) => rows.map((row) => row.model)))];
  const markerOf = (model: string): MarkerStyle => markerAt(models.indexOf(model));
  return {
    name: "accuracy-vs-cost",
    title: `${words.title} against cost`,
    caption: `${FRONT_CAPTION} The cost includes prompts, and is in the currency of your prices.`,
    whenEmpty: "Add --prices, or give each model prices in thinkfold.json, to draw this chart.",
    legend: [
      ...models.map((text) => ({ text, marker: markerOf(text) })),
      ...frontLegend(sets.some(({ verdict }) => verdict.pick)),
    ],
    panels: sets.map((points) => ({ group: points.verdict.dataset, plot: plotOf(points, markerOf, words) })),
    numbers: sets.flatMap(({ rows, front, verdict }) =>
      rows.map((row) => ({
        ...rowNumbers(row),
        ...{
          promptTokens: row.promptTokens,
          cost: row.cost,
          pareto: front.includes(row),
          pick: isPicked(row, verdict),
        },
      })),
    ),
  };
}

function plotOf({ verdict, rows, front }: Points, markerOf: (model: string) => MarkerStyle, words: Words): Plot {
  const x = countAxis(`Cost ${PER_PRICED} (log scale)`, rows.map(pricedCost), 10);
  const differ = (part: "model" | "strategy"): boolean => new Set(rows.map((row) => row[part])).size > 1;
  const parts = (["model", "strategy"] as const).filter((part) => differ(part) || rows.length === 1);
  const dotsOf = (row: ScoredRow): Dot[] => {
    const [, ...details] = rowTooltip(row, words);
    const dot: Dot = {
      ...accuracyDot(x.at(pricedCost(row)), accuracyOf(row)),
      marker: markerOf(row.model),
      // The owner's name would crowd out the end of a model's, which tells the sizes apart.
      label: parts.map((part) => (part === "model" ? row.model.replace(/^.*[/\\](?=.)/, "") : row.strategy)),
      bold: front.includes(row),
      tooltip: [fullName(row), ...details],
    };
    const marked = withVerdictMarks(dot, row, verdict);
    return marked.map((one) => (one.bold || rows.length <= MAX_ALL_LABELLED ? one : { ...one, label: undefined }));
  };
  return {
    title: differ("model") ? "All models" : verdict.model,
    subtitle: verdict.dataset,
    x,
    y: measureAxis(rows.map(accuracyOf), words),
    lines: [{ ...PARETO_LINE, through: front.map((row) => ({ x: x.at(pricedCost(row)), y: row.accuracy })) }],
    dots: rows.flatMap(dotsOf),
  };
}
