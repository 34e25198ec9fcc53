import { isOracle } from "../../eval/results/row-spec.js";
import type { ShownQuestion, Summary } from "../../eval/results/summary.js";
import { best } from "../../strategies/ranking.js";

/** What the list of questions knows of the results of one model on one dataset. */
export interface QuestionTable {
  model: string;
  dataset: string;
  /** The strategy on which the list opens: the verdict's pick, or else the highest row that competes. */
  first: string | undefined;
  isPick: boolean;
  rows: { strategy: string; accuracy: number | null; questions: number }[];
}

type Place = Pick<ShownQuestion, "model" | "dataset">;

export function questionTableOf(summary: Summary, { model, dataset }: Place): QuestionTable {
  const isHere = (one: Place): boolean => one.model === model && one.dataset === dataset;
  const rows = summary.rows.filter(isHere);
  const pick = [...(summary.overallVerdicts ?? []), ...summary.verdicts].find(isHere)?.pick ?? undefined;
  const [highest] = best(
    rows.filter((row) => !isOracle(row)),
    1,
    (row) => row.accuracy ?? -1,
  );
  return {
    ...{ model, dataset, first: pick ?? highest?.strategy, isPick: pick !== undefined },
    rows: rows.map(({ strategy, accuracy, questions }) => ({ strategy, accuracy, questions })),
  };
}
