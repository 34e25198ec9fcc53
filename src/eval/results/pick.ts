/** Chooses what to use among rows that were scored on the same questions. */

import { intervalOf, paired } from "../../stats/bootstrap.js";
import type { Interval } from "../../stats/interval.js";
import { mean } from "../../stats/mean.js";
import { changeBetween, type EstimatedRow } from "./rows.js";
import type { CostMeasure, Row } from "./summary.js";

/** The width of a 95% interval. */
const STANDARD_ERRORS = 3.92;
/**
 * In standard errors of a gap to the best. The best of several rows is partly the luckiest, so a cheaper one is passed
 * over only at odds of about 2 to 1 that it loses more than the margin. At even odds, luck would choose the pick.
 */
const BENEFIT_OF_DOUBT = 0.5;
/** In standard errors of the shuffles alone. */
const SHUFFLE_REACH = 1.64;

/** One row minus another. */
export interface Gap extends Interval {
  /** Those that both were scored on. */
  questions: number;
  /** They scored the same on every one of them. */
  isTied: boolean;
}

export interface Rival {
  entry: EstimatedRow;
  gap: Gap;
}

export interface Choice {
  pick: Rival;
  best: EstimatedRow;
  /** Every row with its gap to the best, the cheapest first. */
  toBest: Rival[];
  /** The pick's gap to each other row. */
  leads: Rival[];
  /** How far the shuffles alone move a gap, where that could change the pick. */
  shuffleNoise: number | undefined;
}

const tokensOf = (row: Row): number => row.tokens + row.verifierTokens;

export const costIn = (measure: CostMeasure, row: Row): number =>
  measure === "money" ? (row.cost as number) : tokensOf(row);

/** Tokens part rows that cost the same money, as those of a free model do. */
export function cheapestFirst(entries: readonly EstimatedRow[], measure: CostMeasure): EstimatedRow[] {
  return entries.toSorted(
    ({ row: a }, { row: b }) => costIn(measure, a) - costIn(measure, b) || tokensOf(a) - tokensOf(b),
  );
}

/** Undefined where they share no question. */
export function gapBetween(one: EstimatedRow, other: EstimatedRow): Gap | undefined {
  const differences = paired(one.scores, other.scores);
  const change = changeBetween(one, other, one.row.dataset);
  const isTied = one !== other && differences.every((difference) => difference === 0);
  return change && { ...intervalOf(change), questions: differences.length, isTied };
}

/** An upper bound: a question's mean mark p over the shuffles varies by at most p(1 − p). */
function shuffleVariance({ scores }: EstimatedRow, shuffles: number): number {
  const known = scores.filter((score) => !Number.isNaN(score));
  return mean(known.map((score) => score * (1 - score))) / (shuffles - 1) / known.length;
}

/** `entries` are the cheapest first. */
export function choose(entries: readonly EstimatedRow[], margin: number, shuffles: number): Choice {
  const rivalsBy = (gapOf: (entry: EstimatedRow) => Gap | undefined, among = entries): Rival[] =>
    among.flatMap((entry) => {
      const gap = gapOf(entry);
      return gap ? { entry, gap } : [];
    });
  const best = entries.reduce((a, b) => ((b.row.accuracy as number) > (a.row.accuracy as number) + 1e-12 ? b : a));
  const toBest = rivalsBy((entry) => gapBetween(entry, best));

  const noiseOf = (entry: EstimatedRow): number =>
    entry === best || shuffles === 1
      ? 0
      : Math.sqrt([entry, best].reduce((sum, one) => sum + (one.replayed ? shuffleVariance(one, shuffles) : 0), 0));
  const pickWith = (luck: number): Rival =>
    toBest.find(({ entry, gap: { value, low, high } }) => {
      const doubt = (BENEFIT_OF_DOUBT * (high - low)) / STANDARD_ERRORS;
      return value + doubt + luck * noiseOf(entry) >= -margin;
    }) as Rival;
  const pick = pickWith(0);
  const other = [pickWith(SHUFFLE_REACH), pickWith(-SHUFFLE_REACH)].find((one) => one !== pick);

  // Against every row, and not the best alone: a row that came first by luck must pass the same test as the rest.
  const leads = rivalsBy(
    (entry) => gapBetween(pick.entry, entry),
    entries.filter((entry) => entry !== pick.entry),
  );
  return { pick, best, toBest, leads, shuffleNoise: other && Math.max(noiseOf(other.entry), noiseOf(pick.entry)) };
}
