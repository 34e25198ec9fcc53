/** A verdict for each model on each dataset, and with prices one over all of a dataset's models. */

import { intervalOf } from "../../stats/bootstrap.js";
import { quote } from "../../support/suggest.js";
import type { Cell, Evaluation } from "../store/records.js";
import { correctionSentences } from "./correction-figures.js";
import { deploymentOf, matchCommand } from "./deploy.js";
import { cheapestFirst } from "./pick.js";
import { changeBetween, type EstimatedRow } from "./rows.js";
import type { Deployment, Match, OverallVerdict, Verdict } from "./summary.js";
import { contendersIn, verdictOf } from "./verdict.js";
import { isSameRow, wordsOf } from "./wording.js";

export interface EstimatedCell {
  cell: Cell;
  estimated: readonly EstimatedRow[];
}

export interface VerdictContext extends Pick<Evaluation, "baseline" | "margin" | "shuffles"> {
  match: Match | undefined;
  /** The folders or pools that `tune` would be given. */
  runs: readonly string[];
}

/** The reference under `--match`, else the baseline of the first model. */
function todayAmong(entries: readonly EstimatedRow[], { match, baseline }: VerdictContext): EstimatedRow | undefined {
  return entries.find(({ row }) => (match ? isSameRow(row, match) : row.strategy === baseline));
}

function nextStep({ match, runs }: VerdictContext): string | undefined {
  return match && matchCommand(runs, match);
}

/** The reference of `--match` is deployed already. */
function deployed({ row }: EstimatedRow, cell: Cell, { match }: VerdictContext): Deployment | null {
  return match && isSameRow(row, match) ? null : deploymentOf(row, cell);
}

export function modelVerdict({ cell, estimated }: EstimatedCell, context: VerdictContext): Verdict {
  const { model, dataset, prices } = cell;
  const today = todayAmong(estimated, context);
  const rules = { ...context, costMeasure: prices ? "money" : "tokens", words: wordsOf(context), today } as const;
  const { findings, picked } = verdictOf(contendersIn(estimated, today), rules);
  const correction = correctionSentences(estimated);
  // The pick of another model than the reference's may be far from it, and only tune can certify a change.
  const deploy = picked && (today || !context.match) ? deployed(picked, cell, context) : null;
  const sentences = [...findings.sentences, ...correction];
  return { model, dataset, ...findings, sentences, correction, deploy, next: nextStep(context) };
}

/** The rows of a cell, with a place for each of `ids`, so that they pair with another model's. */
function aligned({ cell, estimated }: EstimatedCell, ids: readonly string[]): EstimatedRow[] {
  const places = new Map(cell.ids.toSorted().map((id, place) => [id, place]));
  const spread = (values: readonly number[]): number[] => ids.map((id) => values[places.get(id) ?? -1] ?? Number.NaN);
  return estimated.map((entry) => ({
    ...entry,
    scores: spread(entry.scores),
    spent: { tokens: spread(entry.spent.tokens), money: spread(entry.spent.money) },
    // Two models never take the same sample.
    isOneDraw: false,
  }));
}

/** Why the models of one dataset cannot be ranked together, where the user is likely to want that. */
export function whyUnranked(cells: readonly EstimatedCell[], match: Match | undefined): string | undefined {
  const unpriced = cells.filter(({ cell }) => !cell.prices).map(({ cell }) => quote(cell.model));
  if (unpriced.length === cells.length && !match) return undefined;
  if (unpriced.length > 0)
    return `There is no verdict across the models, for lack of prices for ${unpriced.join(", ")}. Add them in thinkfold.json.`;
  if (sharesQuestions(cells)) return undefined;
  return "There is no verdict across the models, as they share under half of their questions. Run them on the same ones.";
}

function sharesQuestions(cells: readonly EstimatedCell[]): boolean {
  const sets = cells.map(({ cell }) => new Set(cell.ids));
  const shared = [...(sets[0] ?? [])].filter((id) => sets.every((set) => set.has(id)));
  return sets.every((set) => 2 * shared.length >= set.size);
}

/** `cells` are the models of one dataset. */
export function overallVerdict(cells: readonly EstimatedCell[], context: VerdictContext): OverallVerdict | undefined {
  if (!cells.every(({ cell }) => cell.prices) || !sharesQuestions(cells)) return undefined;
  const ids = [...new Set(cells.flatMap(({ cell }) => cell.ids))].sort();
  const byModel = cells.map((one) => aligned(one, ids));
  const today = todayAmong(byModel.flat(), context);
  const contenders = contendersIn(byModel.flat(), today);
  const rules = { ...context, costMeasure: "money", words: wordsOf(context), today, namesModels: true } as const;
  const { findings, picked } = verdictOf(contenders, rules);
  const cell = cells.find((one) => one.cell.model === picked?.row.model)?.cell;
  if (!picked || !cell) return undefined;

  const ranking = cheapestFirst(contenders, "money").map((entry) => {
    const change = today && changeBetween(entry, today, cell.dataset);
    return { ...entry.row, change: change ? intervalOf(change) : null };
  });
  return {
    ...{ model: cell.model, dataset: cell.dataset, ...findings },
    ...{ deploy: deployed(picked, cell, context), next: nextStep(context), ranking },
    today: today ? { model: today.row.model, strategy: today.row.strategy } : null,
  };
}
