import type { PricedUsage, WorstBill } from "../eval/plan/worst-bill.js";
import type { Panel, Row, Summary } from "../eval/results/summary.js";
import { RESULT_COLUMNS, type ResultCell } from "../report/columns.js";
import { formatCost, outOf, percent, percentRange, points, pointsRange, whole } from "../support/format.js";
import { groupBy } from "../support/group-by.js";
import { printable } from "../support/printable.js";
import { columns } from "./format.js";

function cellText(cell: ResultCell): string {
  switch (cell.kind) {
    case "number":
      return (cell.estimated ? "~" : "") + (cell.terminalText ?? cell.text);
    case "accuracy":
      return percent(cell.interval.value);
    case "change":
      return `${points(cell.interval.value).padStart(5)} (${pointsRange(cell.interval)})`;
    case "rate":
      return `${percent(cell.rate.value).padStart(6)} (${percentRange(cell.rate, 0)}), ${outOf(cell.rate)}`;
    case "vote":
      return cell.isEqual ? percent(cell.vote.accuracy) : "pool too small";
  }
}

/** Leaves out empty columns, and then as many others as it takes to fit `width`. */
function resultTable(table: "terminal" | "corrections", rows: readonly Row[], width: number): string {
  const names = [
    table === "terminal" ? "Strategy" : "Correction",
    ...rows.map((row) => printable(row.strategy) + (row.onlyOn ? "*" : "")),
  ];
  const all = RESULT_COLUMNS.flatMap(
    ({ [table]: heading, cell, alwaysShown, dropOrder = Number.POSITIVE_INFINITY }) => {
      const texts = rows.map((row) => cell(row)).map((value) => value && cellText(value));
      return heading && (alwaysShown || texts.some(Boolean)) ? { dropOrder, texts: [heading, ...texts] } : [];
    },
  );
  for (let dropped = 0; ; dropped++) {
    const kept = all.filter(({ dropOrder }) => dropOrder > dropped);
    const text = columns(names.map((name, line) => [name, ...kept.map(({ texts }) => texts[line] || "-")]));
    const fits = text.split("\n").every((line) => line.length <= width);
    if (fits || !kept.some(({ dropOrder }) => Number.isFinite(dropOrder))) return text;
  }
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
      resultTable("terminal", group, width),
      corrections.length > 0 ? resultTable("corrections", corrections, width) : [],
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
  const cells = ({ generatedTokens, promptTokens, verifierTokens, cost }: PricedUsage): string[] => [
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
