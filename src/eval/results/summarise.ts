import { intervalOf } from "../../stats/bootstrap.js";
import { groupBy } from "../../support/group-by.js";
import { UNCONSTRAINED } from "../plan/sweep.js";
import type { Evaluation } from "../store/records.js";
import { coverageOf } from "./confidence.js";
import { correctionSentences } from "./correction-figures.js";
import { meansOf } from "./means.js";
import { hasBudget } from "./row-spec.js";
import { type EstimatedRow, estimate, rowsOf } from "./rows.js";
import type { Panel, Row, SignalAuc, Summary } from "./summary.js";
import type { Tabulation } from "./tabulation.js";
import { verdictOf } from "./verdict.js";
import { FLAGGED_ABOVE } from "./wording.js";

function signalsOf({ aucs, cell }: Tabulation): SignalAuc[] {
  return [...aucs.keys()].sort().flatMap((name) => {
    const areas = (aucs.get(name) as number[]).filter(() => true);
    const [signal, over] = name.split(" ") as [SignalAuc["signal"], SignalAuc["over"]];
    const area = estimate(areas, cell.dataset, "share");
    return area ? { signal, over, auc: intervalOf(area), questions: areas.length } : [];
  });
}

function warningsOf(table: Tabulation, rows: readonly Row[], measure = "accuracy"): string[] {
  const { cell, measured, firstFailure } = table;
  const names = (some: readonly Row[]): string => some.map((row) => row.strategy).join(", ");
  const flagged = (rate: "cutOff" | "noAnswer", what: string): string | false => {
    // A budget is meant to cut its samples off.
    const high = rows.filter((row) => row[rate] > FLAGGED_ABOVE && !(rate === "cutOff" && hasBudget(row)));
    const highest = Math.round(100 * Math.max(...high.map((row) => row[rate])));
    return high.length > 0 && `Up to ${highest}% of the samples of ${names(high)} ${what}`;
  };
  const failed = Math.max(0, ...rows.map((row) => row.failed));
  const estimated = rows.filter((row) => row.tokensEstimated);
  // A bare auto is meant to go past the pool that every question has.
  const outspending = rows.filter(
    ({ cheaperVote, family, n }) => cheaperVote && (family !== "selection" || n <= cheaperVote.n),
  );
  const total = cell.ids.length;
  const warnings = [
    measured < total && `${total - measured} of ${total} questions have not been run yet.`,
    failed > 0 &&
      `${failed} of ${total} questions failed, which the ${measure} leaves out. Run again to retry. ${firstFailure}`,
    flagged("cutOff", "were cut off."),
    flagged("noAnswer", "gave no answer."),
    estimated.length > 0 && `The token counts of ${names(estimated)} are partly estimates.`,
    outspending.length > 0 &&
      `The whole pool of ${outspending[0]?.cheaperVote?.n} samples is cheaper than ${names(outspending)}, so it gives no vote at equal tokens. Raise --vote, or add a larger cons@n.`,
    ...table.warnings,
  ].filter((warning) => warning !== false);
  return warnings.map((warning) => `${cell.model} on ${cell.dataset}: ${warning}`);
}

export function summarise(evaluation: Evaluation, tables: readonly Tabulation[]): Summary {
  const { baseline, margin, match } = evaluation;
  const warnings = [...evaluation.warnings];
  const summary: Summary = {
    rows: [],
    means: [],
    panels: [],
    verdicts: [],
    groups: {},
    warnings,
    ...(match && { match }),
  };
  const everyRow: EstimatedRow[] = [];
  for (const table of tables) {
    const { model, dataset, reference, group } = table.cell;
    const estimated = rowsOf(table, reference ? undefined : baseline, match);
    const shown = estimated.filter(({ listed }) => listed.shown);
    const rows = shown.map(({ row }) => row);
    everyRow.push(...estimated);
    summary.rows.push(...rows);
    summary.warnings.push(...warningsOf(table, rows, match?.measure));
    if (group !== undefined) summary.groups = { ...summary.groups, [model]: group };
    if (reference) continue;

    const free = estimated.find(({ listed }) => listed.strategy === UNCONSTRAINED);
    const unconstrained: Panel["unconstrained"] = free?.accuracy
      ? { accuracy: intervalOf(free.accuracy), tokens: free.row.tokens }
      : null;
    const [signals, coverage] = [signalsOf(table), coverageOf(table)];
    summary.panels.push({ model, dataset, baseline, unconstrained, signals, coverage });
    const { winner, sentences } = verdictOf(estimated, margin);
    const correction = correctionSentences(estimated);
    summary.verdicts.push({ model, dataset, winner, sentences: [...sentences, ...correction], correction });
  }
  const means = meansOf(everyRow);
  const meanVerdicts = [...groupBy(means, ({ row }) => row.model)]
    .map(([model, rows]) => ({ model, sentences: correctionSentences(rows) }))
    .filter(({ sentences }) => sentences.length > 0);
  return { ...summary, means: means.flatMap(({ row, listed }) => (listed.shown ? row : [])), meanVerdicts };
}
