import { intervalOf } from "../../stats/bootstrap.js";
import { groupBy } from "../../support/group-by.js";
import { UNCONSTRAINED } from "../plan/sweep.js";
import type { Evaluation } from "../store/records.js";
import { coverageOf } from "./confidence.js";
import { correctionSentences } from "./correction-figures.js";
import { meansOf } from "./means.js";
import { type EstimatedRow, estimate, rowsOf } from "./rows.js";
import type { Breakdown, Match, Panel, SignalAuc, Summary } from "./summary.js";
import type { Tabulation } from "./tabulation.js";
import { modelVerdict, overallVerdict, whyUnranked } from "./verdicts.js";
import { cellWarnings, joinedWarnings } from "./warnings.js";
import { isSamePlace, isSameRow, wordsOf } from "./wording.js";

function signalsOf({ aucs, cell }: Tabulation): SignalAuc[] {
  return [...aucs.keys()].sort().flatMap((name) => {
    const areas = (aucs.get(name) as number[]).filter(() => true);
    const [signal, over] = name.split(" ") as [SignalAuc["signal"], SignalAuc["over"]];
    const area = estimate(areas, cell.dataset, "share");
    return area ? { signal, over, auc: intervalOf(area), questions: areas.length } : [];
  });
}

function breakdownsOf({ cell, columns }: Tabulation, match: Match | undefined): Breakdown[] {
  return cell.strategies.flatMap(({ strategy, oracle }, index) => {
    // The reference's agreement with itself says nothing.
    const isItself = match?.measure === "agreement" && isSameRow(match, { model: cell.model, strategy });
    const figures = !oracle && !isItself && strategy !== UNCONSTRAINED && columns[index]?.answers.figures;
    return figures ? { strategy, ...figures } : [];
  });
}

function panelOf(table: Tabulation, estimated: readonly EstimatedRow[], baseline: string): Panel {
  const { model, dataset } = table.cell;
  const free = estimated.find(({ listed }) => listed.strategy === UNCONSTRAINED);
  const unconstrained = free?.accuracy ? { accuracy: intervalOf(free.accuracy), tokens: free.row.tokens } : null;
  return { model, dataset, baseline, unconstrained, signals: signalsOf(table), coverage: coverageOf(table) };
}

/** `runs` are the folders or pools that hold the evaluation, for the command that goes on from it. */
export function summarise(evaluation: Evaluation, tables: readonly Tabulation[], runs: readonly string[]): Summary {
  const { baseline, margin, shuffles, match } = evaluation;
  const context = { baseline, margin, shuffles, match, runs };
  const cells = tables.map((table) => {
    const estimated = rowsOf(table, table.cell.reference ? undefined : baseline, match);
    const rows = estimated.flatMap(({ row, listed }) => (listed.shown ? row : []));
    return { table, cell: table.cell, estimated, rows, breakdowns: breakdownsOf(table, match) };
  });
  const competing = cells.filter(({ cell }) => !cell.reference);
  const shared = [...groupBy(competing, ({ cell }) => cell.dataset).values()].filter((models) => models.length > 1);
  const verdicts = competing.map((one) => modelVerdict(one, context));
  const overallVerdicts = shared.flatMap((models) => overallVerdict(models, context) ?? []);

  const panels = competing.map(({ table, cell, estimated, breakdowns }): Panel => {
    const own = [...overallVerdicts, ...verdicts].filter((one) => isSamePlace(one, cell));
    const wanted = [...new Set([...own.map(({ pick }) => pick), baseline])];
    const kept = wanted.flatMap((name) => breakdowns.filter(({ strategy }) => strategy === name));
    return { ...panelOf(table, estimated, baseline), breakdowns: kept };
  });
  const means = meansOf(cells.flatMap(({ estimated }) => estimated));
  const words = wordsOf({ match });
  return {
    rows: cells.flatMap(({ rows }) => rows),
    means: means.flatMap(({ row, listed }) => (listed.shown ? row : [])),
    ...{ panels, verdicts, overallVerdicts },
    meanVerdicts: [...groupBy(means, ({ row }) => row.model)]
      .map(([model, rows]) => ({ model, sentences: correctionSentences(rows) }))
      .filter(({ sentences }) => sentences.length > 0),
    groups: Object.fromEntries(
      cells.flatMap(({ cell }) => (cell.group === undefined ? [] : [[cell.model, cell.group]])),
    ),
    warnings: [
      ...new Set([...evaluation.warnings, ...shared.flatMap((models) => whyUnranked(models, match) ?? [])]),
      ...joinedWarnings(cells.flatMap(({ table, rows, breakdowns }) => cellWarnings(table, rows, breakdowns, words))),
    ],
    ...(match && { match }),
  };
}
