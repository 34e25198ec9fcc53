import { DRAFT } from "../../eval/plan/sweep.js";
import { isOracle } from "../../eval/results/row-spec.js";
import type { ShownQuestion, Summary } from "../../eval/results/summary.js";
import { isSamePlace, isSameRow } from "../../eval/results/wording.js";
import { best } from "../../strategies/ranking.js";
import { overallFor, pickFor } from "../picks.js";

/** What the list of questions knows of the results of one model on one dataset. */
export interface QuestionTable {
  model: string;
  dataset: string;
  /** The strategy on which the list opens: the verdict's pick, or else the highest row that competes. */
  first: string | undefined;
  isPick: boolean;
  /** The list opens on this model alone. */
  isLead: boolean;
  rows: { strategy: string; accuracy: number | null; questions: number }[];
}

type Place = Pick<ShownQuestion, "model" | "dataset">;

/** The model of the verdict over all models. The reference cannot differ from itself, so the closest stands in. */
function leadModel(summary: Summary, dataset: string): string | undefined {
  const { match } = summary;
  const overall = overallFor(summary, dataset);
  if (!overall?.pick || match?.measure !== "agreement") return overall?.model;
  if (!isSameRow(match, { model: overall.model, strategy: overall.pick })) return overall.model;
  const others = overall.ranking.filter((row) => row.model !== match.model);
  return best(others, 1, (row) => row.accuracy ?? -1)[0]?.model;
}

export function questionTableOf(summary: Summary, { model, dataset }: Place): QuestionTable {
  const rows = summary.rows.filter((row) => isSamePlace(row, { model, dataset }));
  // The list has no answers of a baseline without a row, unless that is a correction's draft.
  const pick = [DRAFT, ...rows.map(({ strategy }) => strategy)].find((one) => one === pickFor(summary, model, dataset));
  const [highest] = best(
    rows.filter((row) => !isOracle(row)),
    1,
    (row) => row.accuracy ?? -1,
  );
  return {
    ...{ model, dataset, first: pick ?? highest?.strategy, isPick: pick !== undefined },
    isLead: leadModel(summary, dataset) === model,
    rows: rows.map(({ strategy, accuracy, questions }) => ({ strategy, accuracy, questions })),
  };
}
