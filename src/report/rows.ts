import { groupBy } from "../core/group-by.js";
import type { Interval, Row, Summary } from "../eval/summary.js";
import type { CsvRecord } from "./csv.js";

/** The rows of one model on one dataset, or on the mean of the datasets. */
export interface RowSet {
  model: string;
  dataset: string;
  /** The dataset as a heading. */
  heading: string;
  isMean: boolean;
  rows: Row[];
  /** The reference models' rows on the same dataset. */
  references: Row[];
}

/** The means come first. Reference models have no set of their own, unless nothing else ran on their dataset. */
export function rowSets({ rows, means }: Summary): RowSet[] {
  const setsOf = (source: Row[], isMean: boolean): RowSet[] =>
    [...groupBy(source, (row) => row.dataset)].flatMap(([dataset, all]) => {
      const own = all.filter((row) => !row.reference);
      const references = own.length > 0 ? all.filter((row) => row.reference) : [];
      const heading = isMean ? "Mean of the datasets" : dataset;
      const byModel = groupBy(own.length > 0 ? own : all, (row) => row.model);
      return [...byModel].map(([model, rows]) => ({ model, dataset, heading, isMean, rows, references }));
    });
  return [...setsOf(means, true), ...setsOf(rows, false)];
}

export type ScoredRow = Row & { accuracy: number };

export function isScored(row: Row): row is ScoredRow {
  return row.accuracy !== null;
}

export function accuracyOf({ accuracy, low, high }: ScoredRow): Interval {
  return { value: accuracy, low: low ?? accuracy, high: high ?? accuracy };
}

/** `pass` picks with the gold answer in hand, so it bounds the other strategies and never competes with them. */
export function isOracle(row: Row): boolean {
  return /^pass(:|$)/i.test(row.method);
}

export function rowRecord({ change, equalVote, ...plain }: Row): CsvRecord {
  return {
    ...plain,
    change: change?.value ?? null,
    changeLow: change?.low ?? null,
    changeHigh: change?.high ?? null,
    equalVoteN: equalVote?.n ?? null,
    equalVoteAccuracy: equalVote?.accuracy ?? null,
    equalVoteChange: equalVote?.change.value ?? null,
    equalVoteChangeLow: equalVote?.change.low ?? null,
    equalVoteChangeHigh: equalVote?.change.high ?? null,
  };
}
