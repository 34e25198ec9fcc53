/** The pick against one other row: what it gains or loses, and what it saves. */

import { type Estimate, intervalOf } from "../../stats/bootstrap.js";
import type { Interval } from "../../stats/interval.js";
import { amount, percent, percentRange } from "../../support/format.js";
import { changeBetween, type EstimatedRow, estimate } from "./rows.js";
import type { CostMeasure, PickComparison } from "./summary.js";
import { moneyText, PER_PRICED } from "./wording.js";

/** Both were resampled on the same questions, so they can be combined draw by draw. */
function combined(own: Estimate, other: Estimate, combine: (own: number, other: number) => number): Interval {
  const resampled = own.resampled.map((value, draw) => combine(value, other.resampled[draw] as number));
  return intervalOf({ value: combine(own.value, other.value), resampled });
}

/** Undefined where they share no question. */
export function compareRows(
  pick: EstimatedRow,
  other: EstimatedRow,
  measure: CostMeasure,
): Pick<PickComparison, "change" | "saving" | "costRatio"> | undefined {
  const { dataset } = pick.row;
  const isShared = (_: number, place: number): boolean =>
    !Number.isNaN((pick.scores[place] as number) + (other.scores[place] as number));
  const [own, theirs] = [pick, other].map(({ spent }) => estimate(spent[measure].filter(isShared), dataset));
  const change = changeBetween(pick, other, dataset);
  if (!own || !theirs || !change) return undefined;
  return {
    change: intervalOf(change),
    saving: combined(own, theirs, (a, b) => b - a),
    costRatio: theirs.resampled.includes(0) ? null : combined(own, theirs, (a, b) => a / b),
  };
}

/** Such as "saves 63.7% of the money (62.9 to 64.5)", and with prices the sum too. */
export function savingTexts({ saving, costRatio }: PickComparison, measure: CostMeasure): string[] {
  if (saving.value === 0) return [`takes the same ${measure}`];
  const saves = saving.value > 0;
  const relative = ({ value, low, high }: Interval): string =>
    saves
      ? `saves ${percent(1 - value)} of the ${measure} (${percentRange({ low: 1 - high, high: 1 - low })})`
      : `takes ${amount(value)} times the ${measure} (${amount(low)} to ${amount(high)})`;
  const [value, low, high] = saves
    ? [saving.value, saving.low, saving.high].map(moneyText)
    : [-saving.value, -saving.high, -saving.low].map(moneyText);
  return [
    ...(costRatio ? [relative(costRatio)] : []),
    ...(measure === "money" ? [`${value} ${saves ? "less" : "more"} ${PER_PRICED} (${low} to ${high})`] : []),
  ];
}
