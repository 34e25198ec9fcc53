/** Which verdicts the page and the terminal lead with. */

import type { OverallVerdict, Row, Summary, Verdict } from "../eval/results/summary.js";
import { isSamePlace } from "../eval/results/wording.js";
import type { RowSet } from "./rows.js";

export function overallFor({ overallVerdicts = [] }: Summary, dataset: string): OverallVerdict | undefined {
  return overallVerdicts.find((one) => one.dataset === dataset);
}

/** A dataset's verdict over all its models stands in for those of each. */
export function leadingVerdicts(summary: Summary): Verdict[] {
  return [
    ...(summary.overallVerdicts ?? []),
    ...summary.verdicts.filter(({ dataset }) => !overallFor(summary, dataset)),
  ];
}

/** The strategy to use on one model: that of the verdict over all models where it falls on this one, else its own. */
export function pickFor(summary: Summary, model: string, dataset: string): string | undefined {
  const all = [...(summary.overallVerdicts ?? []), ...summary.verdicts];
  return all.find((one) => isSamePlace(one, { model, dataset }))?.pick ?? undefined;
}

export function isPicked(row: Pick<Row, "model" | "dataset" | "strategy">, verdict: Verdict | undefined): boolean {
  return verdict !== undefined && isSamePlace(row, verdict) && verdict.pick === row.strategy;
}

/** A panel of one dot compares nothing, and the chart of all the models has that dot. */
export function isLoneAmongModels(summary: Summary, { dataset, rows }: RowSet): boolean {
  return rows.length === 1 && overallFor(summary, dataset) !== undefined;
}
