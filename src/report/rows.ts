import type { PlainVote, Rate, Row, Summary } from "../eval/results/summary.js";
import type { Interval } from "../stats/interval.js";
import { groupBy } from "../support/group-by.js";
import type { CsvRow } from "./csv.js";

/** The rows of one model on one dataset, or on the mean of the datasets. */
export interface RowSet {
  model: string;
  dataset: string;
  /** The dataset as a heading. */
  heading: string;
  isMean: boolean;
  rows: Row[];
  /** Means over only some of the datasets. Their paired change is valid, but their accuracy is not comparable. */
  partial: Row[];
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
      return [...byModel].map(([model, rows]) => ({
        ...{ model, dataset, heading, isMean, references },
        rows: rows.filter((row) => !row.onlyOn),
        partial: rows.filter((row) => row.onlyOn),
      }));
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

export function isPlainVote(row: Row): boolean {
  return /^cons$/i.test(row.method);
}

/** The plain vote over the most samples: the other rows' latency is given as a multiple of its own. */
export function largestVote(rows: readonly Row[]): Row | undefined {
  const votes = rows.filter((row) => isPlainVote(row) && row.n > 1 && !row.reference);
  return votes.filter((row) => row.chainTokens > 0).sort((a, b) => b.n - a.n)[0];
}

export function isAuto(row: Row): boolean {
  return /^auto(:|$)/i.test(row.method);
}

function intervalRecord(name: string, interval: Interval | null | undefined): CsvRow {
  const { value = null, low = null, high = null } = interval ?? {};
  return { [name]: value, [`${name}Low`]: low, [`${name}High`]: high };
}

function voteRecord(name: string, vote: PlainVote | null | undefined): CsvRow {
  const { n = null, accuracy = null, change } = vote ?? {};
  return { [`${name}N`]: n, [`${name}Accuracy`]: accuracy, ...intervalRecord(`${name}Change`, change) };
}

function rateRecord(name: string, rate: Rate | null | undefined): CsvRow {
  return { ...intervalRecord(name, rate), [`${name}Count`]: rate?.count ?? null, [`${name}Of`]: rate?.of ?? null };
}

export function rateRecords({ correctionRate, misjudgmentRate }: Partial<Row>): CsvRow {
  return { ...rateRecord("correctionRate", correctionRate), ...rateRecord("misjudgmentRate", misjudgmentRate) };
}

export function rowRecord(row: Row): CsvRow {
  const { change, equalVote, cheaperVote, correctionRate, misjudgmentRate, onlyOn, stages, stageNames, ...rest } = row;
  const { confidenceKind = null, calibrationError = null, brierScore = null, agreement, goldAccuracy, ...plain } = rest;
  return {
    ...plain,
    ...(agreement !== undefined && intervalRecord("agreement", agreement)),
    ...intervalRecord("change", change),
    ...voteRecord("equalVote", equalVote),
    ...voteRecord("cheaperVote", cheaperVote),
    ...rateRecords({ correctionRate, misjudgmentRate }),
    ...{ confidenceKind, calibrationError, brierScore, onlyOn: onlyOn?.join(" ") ?? null },
    ...(stages && { stages: stages.join(" "), stageNames: stageNames?.join(" ") ?? null }),
  };
}
