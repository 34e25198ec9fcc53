import { isOracle } from "../../eval/results/row-spec.js";
import type { Family, Row } from "../../eval/results/summary.js";
import { moneyText, PER_PRICED, stageTexts, type Words } from "../../eval/results/wording.js";
import type { Interval } from "../../stats/interval.js";
import { amount, counted, percent, percentRange, whole } from "../../support/format.js";
import type { CsvRow } from "../csv.js";
import { type Axis, accuracyAxis } from "../drawing/axes.js";
import { type MarkerStyle, markerAt, ORACLE_MARKER } from "../drawing/palette.js";
import type { Dot } from "../drawing/plot.js";
import { estimateMark, signedPoints, signedRange } from "../format.js";
import { accuracyOf, type ScoredRow } from "../rows.js";
import type { Chart } from "./chart.js";

export function accuracyDot(x: number, { value, low, high }: Interval): Dot {
  return {
    x,
    y: value,
    interval: [
      { x, y: low },
      { x, y: high },
    ],
  };
}

export function measureAxis(intervals: readonly Interval[], words: Words): Axis {
  return { ...accuracyAxis(intervals), title: words.title };
}

export function accuracyLine(accuracy: Interval, words: Words): string {
  return `${words.title} ${percent(accuracy.value)} (${percentRange(accuracy)})`;
}

export function rowTooltip(row: ScoredRow, words: Words): string[] {
  const mark = estimateMark(row.tokensEstimated);
  return [
    row.reference ? `${row.model}, ${row.strategy}` : row.strategy,
    isOracle(row) && `A ceiling: it picks with the ${words.gold}`,
    `${accuracyLine(accuracyOf(row), words)} on ${counted(row.questions, "question")}`,
    row.change && `${signedPoints(row.change.value)} points against the baseline (${signedRange(row.change)})`,
    `${mark}${whole(row.tokens)} tokens a question`,
    row.chainTokens < row.tokens && `Waits for ${mark}${whole(row.chainTokens)} of them`,
    row.verifierTokens > 0 && `${mark}${whole(row.verifierTokens)} verifier tokens`,
    row.seconds !== null && `${amount(row.seconds)} seconds${row.secondsEstimated ? ", estimated" : ""}`,
    row.cost !== null && `Cost ${mark}${moneyText(row.cost)} ${PER_PRICED}`,
    ...stageTexts(row),
  ].filter((line) => typeof line === "string");
}

export function rowNumbers({ model, dataset, strategy, accuracy, low, high, tokens }: ScoredRow): CsvRow {
  return { model, dataset, strategy, accuracy, low, high, tokens };
}

const FAMILY_MARKERS: Readonly<Record<Family, MarkerStyle>> = {
  baseline: markerAt(1),
  selection: markerAt(0),
  budget: markerAt(2),
  search: markerAt(3),
  correction: markerAt(4),
};

/** An entry for each family among the rows. pass@n does not count, as it has its own marker. */
export function familyLegend(rows: readonly Row[]): Chart["legend"] {
  return Object.entries(FAMILY_MARKERS)
    .filter(([family]) => rows.some((row) => row.family === family && !isOracle(row)))
    .map(([text, marker]) => ({ text, marker }));
}

/** A row's labelled point, for the charts that set every strategy against one cost. */
export function strategyDot(x: number, row: ScoredRow, words: Words, bold: boolean, moreLines: string[] = []): Dot {
  const marker = isOracle(row) ? ORACLE_MARKER : FAMILY_MARKERS[row.family];
  const tooltip = [...rowTooltip(row, words), ...moreLines];
  return { ...accuracyDot(x, accuracyOf(row)), marker, label: [row.strategy], bold, tooltip };
}
