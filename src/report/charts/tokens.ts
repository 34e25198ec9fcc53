import { isOracle } from "../../eval/results/row-spec.js";
import type { Summary } from "../../eval/results/summary.js";
import { accuracyAxis, countAxis } from "../drawing/axes.js";
import { FAINT, ORACLE_MARKER } from "../drawing/palette.js";
import type { Plot, Stroke } from "../drawing/plot.js";
import { accuracyOf, isScored, type RowSet, rowSets, type ScoredRow } from "../rows.js";
import type { Chart } from "./chart.js";
import { familyLegend, rowNumbers, strategyDot } from "./row-dot.js";

const PARETO_LINE: Stroke = { colour: FAINT, width: 2 };

export function tokensChart(summary: Summary): Chart {
  const sets = rowSets(summary)
    .map((set) => ({ set, rows: set.rows.filter(isScored) }))
    .filter(({ rows }) => rows.length > 0)
    .map((each) => ({ ...each, front: paretoFront(each.rows) }));
  const drawn = sets.flatMap(({ rows }) => rows);
  return {
    name: "accuracy-vs-tokens",
    title: "Accuracy against tokens",
    caption:
      "Up and to the left is better. The line joins the Pareto front, in bold: the strategies that nothing as cheap " +
      "beats. Bars are 95% intervals.",
    whenEmpty: "No question was scored. Run any strategy, such as --strategy single, to draw this chart.",
    legend: [
      ...familyLegend(drawn),
      ...(drawn.some(isOracle) ? [{ text: "ceiling (needs the gold answer)", marker: ORACLE_MARKER }] : []),
      { text: "Pareto front", stroke: PARETO_LINE },
    ],
    panels: sets.map(({ set, rows, front }) => ({ group: set.heading, plot: plotOf(set, rows, front) })),
    numbers: sets.flatMap(({ rows, front }) =>
      rows.map((row) => ({
        ...rowNumbers(row),
        family: row.family,
        oracle: isOracle(row),
        pareto: front.includes(row),
      })),
    ),
  };
}

/** Cheapest first. Rows that tie in both tokens and accuracy are all included. */
function paretoFront(rows: readonly ScoredRow[]): ScoredRow[] {
  const front: ScoredRow[] = [];
  const rivals = rows.filter((row) => !isOracle(row)).sort((a, b) => a.tokens - b.tokens || b.accuracy - a.accuracy);
  for (const row of rivals) {
    const best = front.at(-1);
    const ties = row.accuracy === best?.accuracy && row.tokens === best.tokens;
    if (!best || row.accuracy > best.accuracy || ties) front.push(row);
  }
  return front;
}

function plotOf(set: RowSet, rows: ScoredRow[], front: ScoredRow[]): Plot {
  const tokens = rows.map((row) => row.tokens);
  const x = countAxis("Tokens generated per question (log scale)", tokens, 10);
  const failed = set.rows.filter((row) => !isScored(row)).map((row) => row.strategy);
  return {
    title: set.model,
    subtitle: set.heading,
    notes:
      failed.length > 0
        ? [`Every question failed for ${failed.slice(0, 5).join(", ")}${failed.length > 5 ? " and more" : ""}.`]
        : [],
    x,
    y: accuracyAxis(rows.map(accuracyOf)),
    lines: [{ ...PARETO_LINE, through: front.map((row) => ({ x: x.at(row.tokens), y: row.accuracy })) }],
    dots: rows
      .toSorted((a, b) => a.tokens - b.tokens)
      .map((row) => strategyDot(x.at(row.tokens), row, front.includes(row))),
  };
}
