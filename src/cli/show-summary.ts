import type { PricedUsage, WorstBill } from "../eval/plan/worst-bill.js";
import type { OverallVerdict, Panel, Row, Summary, Verdict } from "../eval/results/summary.js";
import {
  fullName,
  isSamePlace,
  isSameRow,
  NEXT_STEP,
  needsText,
  stageTexts,
  type Words,
  wordsOf,
} from "../eval/results/wording.js";
import { type ResultCell, type ResultColumn, resultColumns } from "../report/columns.js";
import { overallFor } from "../report/picks.js";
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

interface Layout {
  columns: readonly ResultColumn[];
  width: number;
  nameOf(row: Row): string;
}

/** Leaves out empty columns, and then as many others as it takes to fit `width`. */
function resultTable(table: "terminal" | "corrections", rows: readonly Row[], layout: Layout): string {
  const { width, nameOf } = layout;
  const names = [
    table === "terminal" ? "Strategy" : "Correction",
    ...rows.map((row) => printable(nameOf(row)) + (row.onlyOn ? "*" : "")),
  ];
  const all = layout.columns.flatMap(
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

function panelNotes({ unconstrained, signals }: Panel, words: Words): string[] {
  const areas = signals.map(
    ({ signal, over, auc }) =>
      `  ${signal}, ${over}: ${auc.value.toFixed(2)} (${auc.low.toFixed(2)} to ${auc.high.toFixed(2)})`,
  );
  return [
    ...(unconstrained
      ? [`With no budget: ${percent(unconstrained.accuracy.value)} at ${whole(unconstrained.tokens)} tokens.`]
      : []),
    ...(areas.length > 0
      ? [[`How well each signal picks a ${words.right} sample (AUC; 0.5 is chance):`, ...areas].join("\n")]
      : []),
  ];
}

function rowNotes(rows: readonly Row[], { nameOf }: Layout): string {
  const notes = rows.flatMap((row) => [
    row.onlyOn && `* ${nameOf(row)} ran only on ${row.onlyOn.join(", ")}.`,
    row.stages && `${nameOf(row)} is answered ${stageTexts(row).join(", then ")}.`,
  ]);
  return notes.flatMap((note) => (note ? printable(note) : [])).join("\n");
}

function verdictParts({ sentences, deploy, next }: Verdict): string[] {
  const steps = [
    ...(deploy ? ["Serve it, or call it:", `  ${deploy.command}`, `  ${deploy.code}`] : []),
    ...(deploy?.alsoNeeds.length ? [needsText(deploy.alsoNeeds)] : []),
    ...(next ? [NEXT_STEP, `  ${next}`] : []),
  ];
  return [sentences, steps].map((lines) => lines.map(printable).join("\n"));
}

const questionsIn = (rows: readonly Row[]): string =>
  `${whole(Math.max(...rows.map((row) => row.questions)))} questions`;

function modelParts(group: readonly Row[], summary: Summary, layout: Layout): string[] {
  const first = group[0] as Row;
  const { model, dataset, reference } = first;
  const isMean = summary.means.includes(first);
  const ranking = isMean || reference ? undefined : overallFor(summary, dataset)?.ranking;
  const panel = summary.panels.find((one) => isSamePlace(one, first));
  const verdict = isMean ? undefined : summary.verdicts.find((one) => isSamePlace(one, first));
  const onCorrection = isMean
    ? summary.meanVerdicts?.find((one) => one.model === model)?.sentences
    : verdict?.correction;
  const corrections = group.filter((row) => row.correctionRate ?? row.misjudgmentRate);
  // The table of all the models would only repeat these rows.
  if (corrections.length === 0 && group.every((row) => ranking?.some((one) => isSameRow(one, row)))) return [];
  const title = `${model}${reference ? " (reference)" : ""} on ${dataset}: ${questionsIn(group)}${panel ? `, change from ${panel.baseline}` : ""}`;
  return [
    printable(title),
    resultTable("terminal", group, layout),
    corrections.length > 0 ? resultTable("corrections", corrections, layout) : [],
    rowNotes(group, layout),
    panel ? panelNotes(panel, wordsOf(summary)) : [],
    verdict && !ranking ? verdictParts(verdict) : (onCorrection ?? []).map(printable).join("\n"),
  ].flat();
}

function overallParts(verdict: OverallVerdict, layout: Layout): string[] {
  const { dataset, ranking, today } = verdict;
  const title = `All models on ${dataset}: ${questionsIn(ranking)}${today ? `, change from ${fullName(today)}` : ""}`;
  return [
    printable(title),
    resultTable("terminal", ranking, layout),
    rowNotes(ranking, layout),
    ...verdictParts(verdict),
  ];
}

export function showSummary(summary: Summary, width = Number.POSITIVE_INFINITY): string {
  const { rows, means, overallVerdicts = [], warnings } = summary;
  const layout: Layout = { columns: resultColumns(summary), width, nameOf: (row) => row.strategy };
  const groups = groupBy([...rows, ...means], (row) => JSON.stringify([row.model, row.dataset]));
  return [
    ...[...groups.values()].flatMap((group) => modelParts(group, summary, layout)),
    ...overallVerdicts.flatMap((verdict) => overallParts(verdict, { ...layout, nameOf: fullName })),
    warnings.map((warning) => `Warning: ${printable(warning)}`).join("\n"),
  ]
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
