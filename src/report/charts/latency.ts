import { isOracle } from "../../eval/results/row-spec.js";
import type { Row, Summary } from "../../eval/results/summary.js";
import { type Words, wordsOf } from "../../eval/results/wording.js";
import { countAxis } from "../drawing/axes.js";
import { DASHED, DOTTED, MUTED } from "../drawing/palette.js";
import { type Plot, type Stroke, verticalLine } from "../drawing/plot.js";
import { isLoneAmongModels } from "../picks.js";
import { accuracyOf, isAuto, isScored, largestVote, type RowSet, rowSets, type ScoredRow } from "../rows.js";
import type { Chart } from "./chart.js";
import { familyLegend, measureAxis, rowNumbers, strategyDot } from "./row-dot.js";

/** Vertical lines at multiples of the largest plain vote's chain tokens. */
const GUIDES: { times: number; text: string; stroke: Stroke }[] = [
  { times: 1, text: "the largest plain vote's wait", stroke: { colour: MUTED, dash: DASHED } },
  { times: 3, text: "3 times that", stroke: { colour: MUTED, dash: DOTTED } },
];

export function latencyChart(summary: Summary): Chart {
  const words = wordsOf(summary);
  const sets = rowSets(summary)
    .filter((set) => !isLoneAmongModels(summary, set))
    .map((set) => ({
      set,
      vote: largestVote(set.rows),
      rows: set.rows.filter(isScored).filter((row) => !isOracle(row)),
    }))
    // Where nothing runs in parallel, this would repeat the chart of accuracy against tokens.
    .filter(({ rows }) => rows.some((row) => row.chainTokens < row.tokens));
  return {
    name: "accuracy-vs-latency",
    title: `${words.title} against waiting`,
    caption:
      "Chain tokens are the longest run of tokens that a question waits for, given room for all its samples at once. " +
      "A method that saves tokens by taking samples in turn lies further right. Bars are 95% intervals.",
    whenEmpty: "Add a strategy that takes samples in parallel, such as --strategy cons@8, to draw this chart.",
    legend: [...familyLegend(sets.flatMap(({ rows }) => rows)), ...(sets.some(({ vote }) => vote) ? GUIDES : [])],
    panels: sets.map(({ set, rows, vote }) => ({ group: set.heading, plot: plotOf(set, rows, vote, words) })),
    numbers: sets.flatMap(({ rows, vote }) =>
      rows.map((row) => ({
        ...rowNumbers(row),
        chainTokens: row.chainTokens,
        largestVote: vote?.strategy ?? null,
        timesItsWait: vote ? row.chainTokens / vote.chainTokens : null,
      })),
    ),
  };
}

function plotOf(set: RowSet, rows: ScoredRow[], vote: Row | undefined, words: Words): Plot {
  const guides = vote ? GUIDES.map(({ times, stroke }) => ({ at: times * vote.chainTokens, stroke })) : [];
  const waits = [...rows.map((row) => row.chainTokens), ...guides.map(({ at }) => at)];
  const x = countAxis("Chain tokens per question (log scale)", waits, 10);
  const y = measureAxis(rows.map(accuracyOf), words);
  const againstVote = ({ chainTokens }: Row): string[] =>
    vote ? [`${(chainTokens / vote.chainTokens).toFixed(2)} times the wait of ${vote.strategy}`] : [];
  return {
    ...{ title: set.model, subtitle: set.heading, x, y },
    lines: guides.map(({ at, stroke }) => verticalLine(y, at, stroke)),
    dots: rows
      .toSorted((a, b) => a.chainTokens - b.chainTokens)
      .map((row) => strategyDot(x.at(row.chainTokens), row, words, row === vote || isAuto(row), againstVote(row))),
  };
}
