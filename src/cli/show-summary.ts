import type { Amounts, WorstBill } from "../eval/plan/worst-bill.js";
import type { Panel, Rate, Row, Summary } from "../eval/results/summary.js";
import type { Interval } from "../stats/interval.js";
import { amount, formatCost, outOf, percent, percentRange, points, pointsRange, whole } from "../support/format.js";
import { groupBy } from "../support/group-by.js";
import { printable } from "../support/printable.js";
import { columns } from "./format.js";

const change = (interval: Interval): string => `${points(interval.value).padStart(5)} (${pointsRange(interval)})`;

const about = (row: Row): string => (row.tokensEstimated ? "~" : "");

const nameOf = (row: Row): string => printable(row.strategy) + (row.onlyOn ? "*" : "");

const rate = (known: Rate | null | undefined): string | undefined =>
  known ? `${percent(known.value).padStart(6)} (${percentRange(known, 0)}), ${outOf(known)}` : undefined;

/** A column that no row has a value for is left out. */
type Column = [heading: string, cell: (row: Row) => string | undefined];

const COLUMNS: Column[] = [
  ["Strategy", nameOf],
  ["Accuracy", (row) => (row.accuracy === null ? "-" : percent(row.accuracy))],
  ["95% interval", ({ low, high }) => (low === null || high === null ? undefined : percentRange({ low, high }))],
  ["Change", (row) => (row.change ? change(row.change) : undefined)],
  ["Tokens", (row) => about(row) + whole(row.tokens)],
  ["Chain", (row) => about(row) + whole(row.chainTokens)],
  ["Verifier", (row) => (row.verifierTokens > 0 ? about(row) + whole(row.verifierTokens) : undefined)],
  [
    "Seconds",
    (row) => (row.seconds === null ? undefined : `${row.secondsEstimated ? "~" : ""}${row.seconds.toFixed(1)}`),
  ],
  ["Cost", (row) => (row.cost === null ? undefined : about(row) + amount(row.cost))],
  ["Ceiling", (row) => (row.ceiling === null ? undefined : percent(row.ceiling))],
  ["Equal vote", (row) => (row.equalVote && row.family !== "correction" ? percent(row.equalVote.accuracy) : undefined)],
  ["Calib. error", (row) => row.calibrationError?.toFixed(3)],
  ["Brier", (row) => row.brierScore?.toFixed(3)],
  ["Cut off", (row) => percent(row.cutOff, 0)],
  ["No answer", (row) => percent(row.noAnswer, 0)],
  ["Failed", (row) => (row.failed > 0 ? String(row.failed) : undefined)],
];

/** A table of their own, as no terminal is wide enough for both. */
const CORRECTION_COLUMNS: Column[] = [
  ["Correction", nameOf],
  ["Wrong drafts corrected", (row) => rate(row.correctionRate)],
  ["Right drafts misjudged", (row) => rate(row.misjudgmentRate)],
  [
    "Equal vote",
    ({ equalVote, cheaperVote }) =>
      equalVote ? percent(equalVote.accuracy) : cheaperVote ? "pool too small" : undefined,
  ],
  ["Lead over it", ({ equalVote }) => (equalVote ? change(equalVote.change) : undefined)],
];

/** What goes first when the terminal is too narrow. The report and `--json` have everything. */
const DISPENSABLE = [
  "Ceiling",
  "Brier",
  "Calib. error",
  "Lead over it",
  "Chain",
  "Seconds",
  "Equal vote",
  "95% interval",
];

function table(all: readonly Column[], rows: readonly Row[], width: number, without = 0): string {
  const left = all.filter(([name]) => !DISPENSABLE.slice(0, without).includes(name));
  const shown = left.filter(([, cell]) => rows.some((row) => cell(row) !== undefined));
  const text = columns([shown.map(([name]) => name), ...rows.map((row) => shown.map(([, cell]) => cell(row) ?? "-"))]);
  const fits = text.split("\n").every((line) => line.length <= width);
  return fits || without === DISPENSABLE.length ? text : table(all, rows, width, without + 1);
}

function panelNotes({ unconstrained, signals }: Panel): string[] {
  const areas = signals.map(
    ({ signal, over, auc }) =>
      `  ${signal}, ${over}: ${auc.value.toFixed(2)} (${auc.low.toFixed(2)} to ${auc.high.toFixed(2)})`,
  );
  return [
    ...(unconstrained
      ? [`With no budget: ${percent(unconstrained.accuracy.value)} at ${whole(unconstrained.tokens)} tokens.`]
      : []),
    ...(areas.length > 0
      ? [["How well each signal picks a right sample (AUC; 0.5 is chance):", ...areas].join("\n")]
      : []),
  ];
}

export function showSummary(
  { rows, means, panels, verdicts, meanVerdicts, warnings }: Summary,
  width = Number.POSITIVE_INFINITY,
): string {
  const groups = groupBy([...rows, ...means], (row) => JSON.stringify([row.model, row.dataset]));
  const parts = [...groups.values()].flatMap((group) => {
    const { model, dataset, reference } = group[0] as Row;
    const isThis = (other: { model: string; dataset: string }): boolean =>
      other.model === model && other.dataset === dataset;
    const panel = panels.find(isThis);
    const questions = Math.max(...group.map((row) => row.questions));
    const title = `${model}${reference ? " (reference)" : ""} on ${dataset}: ${whole(questions)} questions${panel ? `, change from ${panel.baseline}` : ""}`;
    const isMean = means.includes(group[0] as Row);
    const verdict = isMean ? meanVerdicts?.find((one) => one.model === model) : verdicts.find(isThis);
    const corrections = group.filter((row) => row.correctionRate ?? row.misjudgmentRate);
    return [
      printable(title),
      table(COLUMNS, group, width),
      corrections.length > 0 ? table(CORRECTION_COLUMNS, corrections, width) : [],
      group
        .flatMap(({ strategy, onlyOn }) => (onlyOn ? printable(`* ${strategy} ran only on ${onlyOn.join(", ")}.`) : []))
        .join("\n"),
      panel ? panelNotes(panel) : [],
      verdict?.sentences.map(printable).join("\n") ?? [],
    ].flat();
  });
  return [...parts, warnings.map((warning) => `Warning: ${printable(warning)}`).join("\n")]
    .filter(Boolean)
    .join("\n\n");
}

export function showBill({ kind, rows, notes, ...total }: WorstBill): string {
  const cells = ({ generatedTokens, promptTokens, verifierTokens, cost }: Amounts): string[] => [
    ...[generatedTokens, promptTokens, verifierTokens].map(whole),
    ...(total.cost === null ? [] : [cost === null ? "-" : formatCost(cost)]),
  ];
  const lines = [
    ["Model", "Data", "Generated", "Prompt", "Verifier", ...(total.cost === null ? [] : ["Cost"])],
    ...rows.map((row) => [printable(row.model), printable(row.dataset), ...cells(row)]),
    ...(rows.length > 1 ? [["In all", "", ...cells(total)]] : []),
  ];
  const title = `The worst-case bill, in tokens (${kind === "bound" ? "an upper bound" : "an estimate"}):`;
  return [title, columns(lines), ...notes.map(printable)].join("\n");
}
