/** From a cell's numbers to its rows, and from several datasets' rows to their mean. */

import { mean } from "../core/mean.js";
import { randomStream } from "../core/random.js";
import { seedFor } from "./digest.js";
import { priced } from "./paid.js";
import { averaged, bootstrap, type Estimate, intervalOf, paired } from "./statistics/bootstrap.js";
import { between } from "./statistics/samples.js";
import type { Listed } from "./store/records.js";
import type { Row } from "./summary.js";
import type { Column, Tabulation } from "./tabulation.js";

export interface EstimatedRow {
  row: Row;
  listed: Listed;
  scores: number[];
  accuracy: Estimate | undefined;
  change: Estimate | undefined;
  overVote: Estimate | undefined;
}

/** Undefined without values. Datasets are resampled apart; within one, every row meets the same resamples. */
export function estimate(values: readonly number[], dataset: string): Estimate | undefined {
  const known = values.filter((value) => !Number.isNaN(value));
  return known.length === 0 ? undefined : bootstrap(known, randomStream(seedFor(0, dataset)));
}

const meanOf = ({ sum, count }: { sum: number; count: number }): number | null => (count === 0 ? null : sum / count);

function accuracyFields(accuracy: Estimate | undefined): Pick<Row, "accuracy" | "low" | "high"> {
  const { value = null, low = null, high = null } = accuracy ? intervalOf(accuracy) : {};
  return { accuracy: value, low, high };
}

/** A plain vote whose n, the same for every question, spends what this row spends. */
function voteAtEqualTokens(table: Tabulation, tokens: number): { n: number; scores: number[] } | undefined {
  const sampleTokens = meanOf(table.sampleTokens);
  const most = table.votes.reduce((least, curve) => Math.min(least, curve?.length ?? least), Number.POSITIVE_INFINITY);
  if (!sampleTokens || !Number.isFinite(most)) return undefined;
  const n = Math.max(1, Math.min(most, tokens / sampleTokens));
  return {
    n,
    scores: Array.from(table.cell.ids, (_, place) =>
      table.votes[place] ? between(table.votes[place], n) : Number.NaN,
    ),
  };
}

export function rowsOf(table: Tabulation, baseline: readonly number[] | undefined): EstimatedRow[] {
  const { model, dataset, reference, prices, strategies } = table.cell;
  return strategies.map((listed, index) => {
    const column = table.columns[index] as Column;
    const { scores, questions, failed, samples } = column;
    const each = (sum: number): number => sum / Math.max(1, questions);
    const [tokens, promptTokens, verifierTokens] = [column.tokens, column.promptTokens, column.verifierTokens].map(
      each,
    ) as [number, number, number];
    const accuracy = estimate(scores, dataset);
    const change = baseline && estimate(paired(scores, baseline), dataset);
    const vote = listed.selective && column.replayed ? voteAtEqualTokens(table, tokens) : undefined;
    const overVote = vote && estimate(paired(scores, vote.scores), dataset);
    const row: Row = {
      ...{ model, dataset, strategy: listed.strategy, questions, ...accuracyFields(accuracy) },
      ...{
        tokens,
        chainTokens: each(column.chainTokens),
        promptTokens,
        verifierTokens,
        seconds: meanOf(column.seconds),
        failed,
      },
      ...{ cutOff: samples && column.cutOff / samples, noAnswer: samples && column.noAnswer / samples },
      ...{ method: listed.method, n: listed.n, family: listed.family, reference, secondsEstimated: column.replayed },
      tokensEstimated: column.estimated,
      cost:
        prices || column.surcharge > 0
          ? priced({ tokens, promptTokens, verifierTokens }, prices) + each(column.surcharge)
          : null,
      change: change ? intervalOf(change) : null,
      ceiling: meanOf(column.ceiling),
      equalVote:
        vote && overVote && accuracy
          ? { n: vote.n, accuracy: accuracy.value - overVote.value, change: intervalOf(overVote) }
          : null,
    };
    return { row, listed, scores, accuracy, change, overVote };
  });
}

/** Each dataset weighs the same. A figure that any of them lacks is lacking. */
export function meanRow(all: readonly EstimatedRow[]): Row {
  const rows = all.map(({ row }) => row);
  const each = (value: (row: Row) => number): number => mean(rows.map(value));
  const ifAll = (value: (row: Row) => number | null | undefined): number | null =>
    rows.every((row) => typeof value(row) === "number") ? each(value as (row: Row) => number) : null;
  const joined = (name: "accuracy" | "change" | "overVote"): Estimate | undefined =>
    all.every((one) => one[name]) ? averaged(all.map((one) => one[name] as Estimate)) : undefined;
  const [change, overVote] = [joined("change"), joined("overVote")];
  const averages = (["tokens", "chainTokens", "promptTokens", "verifierTokens", "cutOff", "noAnswer"] as const).map(
    (name) => [name, each((row) => row[name])],
  );
  return {
    ...(rows[0] as Row),
    ...Object.fromEntries(averages),
    ...{ dataset: "mean", ...accuracyFields(joined("accuracy")), change: change ? intervalOf(change) : null },
    questions: rows.reduce((sum, row) => sum + row.questions, 0),
    tokensEstimated: rows.some((row) => row.tokensEstimated),
    failed: rows.reduce((sum, row) => sum + row.failed, 0),
    ...{ seconds: ifAll((row) => row.seconds), cost: ifAll((row) => row.cost), ceiling: ifAll((row) => row.ceiling) },
    equalVote: overVote
      ? {
          n: ifAll((row) => row.equalVote?.n),
          accuracy: ifAll((row) => row.equalVote?.accuracy),
          change: intervalOf(overVote),
        }
      : null,
  };
}
