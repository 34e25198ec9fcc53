/** What an app gets by taking only the answers that reach a confidence. */

import { rateOf } from "../eval/results/rate.js";
import type { Panel, Rate, Row, Summary } from "../eval/results/summary.js";
import { isSamePlace } from "../eval/results/wording.js";
import type { Coverage } from "../stats/calibration.js";
import { groupBy } from "../support/group-by.js";
import { pickFor } from "./picks.js";
import { isAuto, isPlainVote } from "./rows.js";

export interface RowCurve {
  row: Row;
  curve: Coverage[];
}

export interface Threshold {
  threshold: number;
  answered: Rate;
  /** Of those that are answered. */
  right: Rate;
}

const MAX_CURVES = 5;
const MAX_AUTO_CURVES = 2;

/** The intervals count each question once, as shuffles are not more evidence. */
export function thresholdsOf(curve: readonly Coverage[], questions: number): Threshold[] {
  return curve.flatMap(({ threshold, answered: share, accuracy }) => {
    const count = share * questions;
    const [answered, right] = [rateOf(count, questions), rateOf(accuracy * count, count)];
    return answered && right ? { threshold, answered, right } : [];
  });
}

export function curvesOf(panel: Panel, rows: readonly Row[]): RowCurve[] {
  return (panel.coverage ?? []).flatMap(({ strategy, curve }) => {
    const row = rows.find((one) => isSamePlace(one, panel) && one.strategy === strategy);
    return row ? { row, curve } : [];
  });
}

/** The pick, `auto`, the two largest plain votes, and then each other method at its largest n. */
export function mainCurves(panel: Panel, summary: Summary): RowCurve[] {
  const curves = curvesOf(panel, summary.rows);
  const picked = curves.filter(({ row }) => row.strategy === pickFor(summary, panel.model, panel.dataset));
  const largestFirst = curves.toSorted((a, b) => b.row.n - a.row.n);
  // `auto` with no options comes first, and then its variants from the most tokens to the fewest.
  const isDefault = ({ row }: RowCurve): number => Number(!row.strategy.includes(":"));
  const autos = curves
    .filter(({ row }) => isAuto(row))
    .sort((a, b) => isDefault(b) - isDefault(a) || b.row.tokens - a.row.tokens);
  const votes = largestFirst.filter(({ row }) => isPlainVote(row));
  const others = largestFirst.filter((one) => !autos.includes(one) && !votes.includes(one));
  const eachOther = [...groupBy(others, ({ row }) => row.method).values()].flatMap((sweep) => sweep.slice(0, 1));
  const all = new Set([...picked, ...autos.slice(0, MAX_AUTO_CURVES), ...votes.slice(0, 2), ...eachOther]);
  return [...all].slice(0, MAX_CURVES);
}
