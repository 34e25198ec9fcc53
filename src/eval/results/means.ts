/** From several datasets' rows to their mean. */

import { averaged, type Estimate, intervalOf } from "../../stats/bootstrap.js";
import { mean } from "../../stats/mean.js";
import { groupBy } from "../../support/group-by.js";
import { agreementFields } from "./agreement.js";
import { pooledRate } from "./correction-figures.js";
import { accuracyFields, type EstimatedRow, type Vote, voteFields } from "./rows.js";
import type { Row } from "./summary.js";
import { weakestKind } from "./tabulation.js";

type MeanRow = Pick<EstimatedRow, "row" | "listed" | "overDraft">;

function meanVote(all: readonly (Vote | undefined)[]): Vote | undefined {
  if (!all.every((vote) => vote !== undefined)) return undefined;
  return {
    n: mean(all.map(({ n }) => n)),
    accuracy: mean(all.map(({ accuracy }) => accuracy)),
    lead: averaged(all.map(({ lead }) => lead)),
    isCheaper: all.some(({ isCheaper }) => isCheaper),
  };
}

/** Each dataset weighs the same, but in the two rates each draft does. A figure that any of them lacks is lacking. */
function meanRow(all: readonly EstimatedRow[]): MeanRow {
  const rows = all.map(({ row }) => row);
  const each = (value: (row: Row) => number): number => mean(rows.map(value));
  const ifAll = (value: (row: Row) => number | null | undefined): number | null =>
    rows.every((row) => typeof value(row) === "number") ? each(value as (row: Row) => number) : null;
  const joined = (name: "accuracy" | "agreement" | "change" | "overDraft"): Estimate | undefined =>
    all.every((one) => one[name]) ? averaged(all.map((one) => one[name] as Estimate)) : undefined;
  const change = joined("change");
  const kinds = rows.map((row) => row.confidenceKind ?? null);
  const averages = (["tokens", "chainTokens", "promptTokens", "verifierTokens", "cutOff", "noAnswer"] as const).map(
    (name) => [name, each((row) => row[name])],
  );
  const row: Row = {
    ...(rows[0] as Row),
    ...Object.fromEntries(averages),
    ...{ dataset: "mean", ...accuracyFields(joined("accuracy")), change: change ? intervalOf(change) : null },
    ...(rows[0]?.agreement !== undefined && { ...agreementFields(joined("agreement")), goldAccuracy: undefined }),
    questions: rows.reduce((sum, row) => sum + row.questions, 0),
    tokensEstimated: rows.some((row) => row.tokensEstimated),
    failed: rows.reduce((sum, row) => sum + row.failed, 0),
    ...{ seconds: ifAll((row) => row.seconds), cost: ifAll((row) => row.cost), ceiling: ifAll((row) => row.ceiling) },
    ...voteFields(meanVote(all.map(({ vote }) => vote))),
    correctionRate: pooledRate(rows.map((row) => row.correctionRate)),
    misjudgmentRate: pooledRate(rows.map((row) => row.misjudgmentRate)),
    confidenceKind: kinds.includes(null) ? null : weakestKind(kinds),
    calibrationError: ifAll((row) => row.calibrationError),
    brierScore: ifAll((row) => row.brierScore),
  };
  return { row, listed: (all[0] as EstimatedRow).listed, overDraft: joined("overDraft") };
}

/** Only for a model that ran on every dataset. A correction may lack its tool on some, and its mean then says so. */
export function meansOf(all: readonly EstimatedRow[]): MeanRow[] {
  const datasetsOf = (rows: readonly EstimatedRow[]): string[] => [...new Set(rows.map(({ row }) => row.dataset))];
  const datasets = datasetsOf(all).length;
  const byModel = groupBy(all, ({ row }) => JSON.stringify([row.model, row.reference]));
  return [...byModel.values()]
    .filter((rows) => datasets > 1 && datasetsOf(rows).length === datasets)
    .flatMap((rows) => [...groupBy(rows, ({ row }) => row.strategy).values()])
    .flatMap((group) => {
      if (group.length === datasets) return meanRow(group);
      if (group[0]?.row.family !== "correction") return [];
      const { row, ...rest } = meanRow(group);
      return { row: { ...row, onlyOn: datasetsOf(group) }, ...rest };
    });
}
