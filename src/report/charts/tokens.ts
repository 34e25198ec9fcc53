import { isOracle } from "../../eval/results/row-spec.js";
import type { Summary, Verdict } from "../../eval/results/summary.js";
import { isSamePlace, type Words, wordsOf } from "../../eval/results/wording.js";
import { countAxis } from "../drawing/axes.js";
import { ORACLE_MARKER } from "../drawing/palette.js";
import type { Plot } from "../drawing/plot.js";
import { isLoneAmongModels, isPicked, leadingVerdicts } from "../picks.js";
import { accuracyOf, isScored, type RowSet, rowSets, type ScoredRow } from "../rows.js";
import type { Chart } from "./chart.js";
import { FRONT_CAPTION, frontLegend, PARETO_LINE, paretoFront, withVerdictMarks } from "./front.js";
import { familyLegend, measureAxis, rowNumbers, strategyDot } from "./row-dot.js";

interface Points {
  set: RowSet;
  rows: ScoredRow[];
  front: ScoredRow[];
  verdict: Verdict | undefined;
}

export function tokensChart(summary: Summary): Chart {
  const words = wordsOf(summary);
  const verdicts = leadingVerdicts(summary);
  const sets = rowSets(summary)
    .filter((set) => !isLoneAmongModels(summary, set))
    .map((set): Points => {
      const rows = set.rows.filter(isScored);
      const verdict = verdicts.find((one) => !set.isMean && isSamePlace(one, set));
      return { set, rows, verdict, front: paretoFront(rows, (row) => row.tokens) };
    })
    .filter(({ rows }) => rows.length > 0);
  const drawn = sets.flatMap(({ rows }) => rows);
  return {
    name: "accuracy-vs-tokens",
    title: `${words.title} against tokens`,
    caption: FRONT_CAPTION,
    whenEmpty:
      "Score several strategies on one model, such as --strategy single --strategy cons@8, to draw this chart.",
    legend: [
      ...familyLegend(drawn),
      ...(drawn.some(isOracle) ? [{ text: `ceiling (needs the ${words.gold})`, marker: ORACLE_MARKER }] : []),
      ...frontLegend(sets.some(({ verdict }) => verdict?.pick)),
    ],
    panels: sets.map((points) => ({ group: points.set.heading, plot: plotOf(points, words) })),
    numbers: sets.flatMap(({ rows, front, verdict }) =>
      rows.map((row) => ({
        ...rowNumbers(row),
        family: row.family,
        oracle: isOracle(row),
        pareto: front.includes(row),
        pick: isPicked(row, verdict),
      })),
    ),
  };
}

function plotOf({ set, rows, front, verdict }: Points, words: Words): Plot {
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
    y: measureAxis(rows.map(accuracyOf), words),
    lines: [{ ...PARETO_LINE, through: front.map((row) => ({ x: x.at(row.tokens), y: row.accuracy })) }],
    dots: rows
      .toSorted((a, b) => a.tokens - b.tokens)
      .flatMap((row) => withVerdictMarks(strategyDot(x.at(row.tokens), row, words, front.includes(row)), row, verdict)),
  };
}
