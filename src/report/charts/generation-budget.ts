import { isOracle } from "../../eval/results/row-spec.js";
import type { Family, Summary } from "../../eval/results/summary.js";
import { type Words, wordsOf } from "../../eval/results/wording.js";
import { percent } from "../../support/format.js";
import { groupBy } from "../../support/group-by.js";
import type { CsvRow } from "../csv.js";
import { type Axis, countAxis } from "../drawing/axes.js";
import { DASHED, DOTTED, FOREGROUND, type MarkerStyle, markerAt, ORACLE_MARKER, SHAPES } from "../drawing/palette.js";
import { type Dot, horizontalLine, type Plot, type Stroke } from "../drawing/plot.js";
import { accuracyOf, isScored, type RowSet, rowSets, type ScoredRow } from "../rows.js";
import type { Chart } from "./chart.js";
import { accuracyDot, measureAxis, rowNumbers, rowTooltip } from "./row-dot.js";

const SAMPLING_FAMILIES: readonly Family[] = ["selection", "search", "baseline"];
const REFERENCE: Stroke = { colour: FOREGROUND, dash: DOTTED };
const PASSED: MarkerStyle = { colour: FOREGROUND, shape: SHAPES.circle, hollow: true, radius: 8 };

interface Sweeps {
  set: RowSet;
  /** In rising n. */
  rows: ScoredRow[];
  references: ScoredRow[];
}

type SeriesStyle = (row: ScoredRow) => { marker: MarkerStyle; stroke: Stroke };

export function generationBudgetChart(summary: Summary): Chart {
  const words = wordsOf(summary);
  const all: Sweeps[] = rowSets(summary)
    .map((set) => ({
      set,
      rows: set.rows
        .filter(isScored)
        .filter((row) => SAMPLING_FAMILIES.includes(row.family))
        .sort((a, b) => a.n - b.n),
      references: set.references.filter(isScored),
    }))
    .filter(({ rows }) => rows.some((row) => row.n > 1));

  // The longest sweeps get the first, most distinct colours, and keep them in every panel.
  const drawn = all.flatMap(({ rows }) => rows);
  const methods = [...groupBy(drawn, (row) => row.method)].sort(([, a], [, b]) => b.length - a.length);
  const coloured = methods.filter(([, rows]) => !rows.some(isOracle)).map(([method]) => method);
  const styleOf: SeriesStyle = (row) => {
    if (isOracle(row)) return { marker: ORACLE_MARKER, stroke: { colour: ORACLE_MARKER.colour, dash: DASHED } };
    const marker = markerAt(coloured.indexOf(row.method));
    return { marker, stroke: { colour: marker.colour, width: 2 } };
  };

  const isPassed = all.some(({ rows, references }) => references.some((reference) => firstToPass(rows, reference)));

  return {
    name: "accuracy-vs-generation-budget",
    title: `${words.title} against generation budget`,
    caption:
      "Each line is one method given more samples; where it flattens, more samples stop paying. Marks with the same " +
      "n are nudged apart. Bars are 95% intervals.",
    whenEmpty: "Add a sweep such as --strategy cons@1..16 to draw this chart.",
    legend: [
      ...methods.flatMap(([, [row]]) => (row ? [{ text: methodName(row), ...styleOf(row) }] : [])),
      ...(all.some(({ references }) => references.length > 0) ? [{ text: "reference model", stroke: REFERENCE }] : []),
      ...(isPassed ? [{ text: "first to pass it", marker: PASSED }] : []),
    ],
    panels: all.map((sweeps) => ({ group: sweeps.set.heading, plot: plotOf(sweeps, styleOf, words) })),
    numbers: all.flatMap(numbersOf),
  };
}

/** The best row at the smallest n that is above the reference. */
function firstToPass(rows: readonly ScoredRow[], reference: ScoredRow): ScoredRow | undefined {
  // A tie is not a pass, even where the two means were rounded differently.
  return rows
    .filter((row) => !isOracle(row) && row.accuracy > reference.accuracy + 1e-9)
    .sort((a, b) => a.n - b.n || b.accuracy - a.accuracy)[0];
}

function methodName(row: ScoredRow): string {
  return isOracle(row) ? `${row.method} (ceiling)` : row.method;
}

function plotOf({ set, rows, references }: Sweeps, styleOf: SeriesStyle, words: Words): Plot {
  const budgets = rows.map((row) => row.n);
  const counted = rows.some(({ family }) => family === "search") ? "Samples or branches" : "Samples";
  const x = countAxis(`${counted} per question, n (log scale)`, budgets, 2);
  const position = dodged(rows, x);
  const sweeps = [...groupBy(rows, (row) => row.method).values()];

  const referenceDots = references.flatMap((reference): Dot[] => {
    const first = firstToPass(rows, reference);
    const outcome = first ? `passed at n = ${first.n} by ${first.method}` : "not passed";
    const byMethod = sweeps.flatMap((sweep) => firstToPass(sweep, reference)?.strategy ?? []);
    const start: Dot = {
      ...accuracyDot(x.domain[0] * (x.domain[1] / x.domain[0]) ** 0.02, accuracyOf(reference)),
      marker: { colour: FOREGROUND, shape: SHAPES.diamond, radius: 3 },
      // Shortening a name could turn 1.7B into 7B, so it gets its own line, without the `owner/` prefix.
      label: [
        reference.model.replace(/^.*[/\\](?=.)/, ""),
        `${reference.strategy}: ${percent(reference.accuracy)}`,
        outcome,
      ],
      tooltip: [...rowTooltip(reference, words), first ? `Passed by ${byMethod.join(", ")}` : "Not passed"],
    };
    return first ? [start, { x: position(first), y: first.accuracy, marker: PASSED }] : [start];
  });

  return {
    title: set.model,
    subtitle: set.heading,
    x,
    y: measureAxis([...rows, ...references].map(accuracyOf), words),
    lines: [
      ...references.map((reference) => horizontalLine(x, reference.accuracy, REFERENCE)),
      ...sweeps.map((sweep) => ({
        ...styleOf(sweep[0] as ScoredRow).stroke,
        through: sweep.map((row) => ({ x: position(row), y: row.accuracy })),
      })),
    ],
    dots: [
      ...sweeps.flatMap((sweep) =>
        sweep.map((row) => ({
          ...accuracyDot(position(row), accuracyOf(row)),
          marker: styleOf(row).marker,
          label: row === sweep.at(-1) ? [methodName(row)] : undefined,
          tooltip: rowTooltip(row, words),
        })),
      ),
      ...referenceDots,
    ],
  };
}

/** Spreads the rows that share an n, so that their intervals can be told apart. */
function dodged(rows: readonly ScoredRow[], { domain: [start, end] }: Axis): (row: ScoredRow) => number {
  const byBudget = groupBy(rows, (row) => String(row.n));
  return (row) => {
    const peers = byBudget.get(String(row.n)) ?? [row];
    const step = Math.min((end / start) ** 0.009, 1.3 ** (1 / peers.length));
    return Math.max(row.n, 1) * step ** (peers.indexOf(row) - (peers.length - 1) / 2);
  };
}

function numbersOf({ set, rows, references }: Sweeps): CsvRow[] {
  return [...rows, ...references].map((row) => {
    const first = row.reference ? firstToPass(rows, row) : undefined;
    return {
      ...rowNumbers(row),
      method: row.method,
      n: row.n,
      oracle: isOracle(row),
      referenceFor: row.reference ? set.model : null,
      passedAt: first?.n ?? null,
      passedBy: first?.strategy ?? null,
    };
  });
}
