/** What a self-correction did to its drafts. */

import { type Estimate, intervalOf } from "../../stats/bootstrap.js";
import type { Interval } from "../../stats/interval.js";
import { percent, whole } from "../../support/format.js";
import { DRAFT } from "../plan/sweep.js";
import { rateOf } from "./rate.js";
import type { Rate, Row } from "./summary.js";
import { changeText, MIN_QUESTIONS } from "./wording.js";

/**
 * Over the questions that both scored. A score of 0.4 is 0.4 of a right answer and 0.6 of a wrong one, so the change
 * in accuracy is always what was corrected less what was misjudged.
 */
export function correctionRates(
  scores: readonly number[],
  drafts: readonly number[],
): Pick<Row, "correctionRate" | "misjudgmentRate"> {
  let [corrected, wrong, misjudged, right] = [0, 0, 0, 0];
  for (const [question, before] of drafts.entries()) {
    const change = (scores[question] as number) - before;
    if (Number.isNaN(change)) continue;
    corrected += Math.max(0, change);
    misjudged += Math.max(0, -change);
    wrong += 1 - before;
    right += before;
  }
  return { correctionRate: rateOf(corrected, wrong), misjudgmentRate: rateOf(misjudged, right) };
}

export function pooledRate(rates: readonly (Rate | null | undefined)[]): Rate | null {
  const total = (part: "count" | "of"): number => rates.reduce((sum, rate) => sum + (rate?.[part] ?? 0), 0);
  return rateOf(total("count"), total("of"));
}

/** 1 for a gain, -1 for a loss, and 0 where the data cannot tell. */
function directionOf({ low, high }: Interval, { questions }: Row): number {
  return questions < MIN_QUESTIONS ? 0 : Number(low > 0) - Number(high < 0);
}

function nameOf({ strategy, onlyOn }: Row): string {
  return onlyOn ? `${strategy} (on ${onlyOn.length === 1 ? onlyOn[0] : `${onlyOn.length} of the datasets`})` : strategy;
}

/** Whether each correction helped, hurt or cannot be told from its draft, and from a vote that costs as much. */
export function correctionSentences(all: readonly { row: Row; overDraft: Estimate | undefined }[]): string[] {
  const changes = all.flatMap(({ row, overDraft }) => (overDraft ? { row, change: intervalOf(overDraft) } : []));
  const draft = all.find(({ row }) => row.strategy === DRAFT)?.row;
  if (!draft || changes.length === 0) return [];
  const going = (direction: number): typeof changes =>
    changes.filter(({ row, change }) => directionOf(change, row) === direction);
  const measured = (direction: number): string =>
    going(direction)
      .map(({ row, change }) => `${nameOf(row)}, ${changeText(change)}`)
      .join("; ");
  const names = (some: typeof changes): string => some.map(({ row }) => nameOf(row)).join(", ");
  const againstVote = (direction: number): string =>
    names(changes.filter(({ row }) => row.equalVote && directionOf(row.equalVote.change, row) === direction));

  const [helped, hurt, untold] = [measured(1), measured(-1), names(going(0))];
  const [ahead, behind] = [againstVote(1), againstVote(-1)];
  return [
    `The draft scored ${percent(draft.accuracy ?? 0)} at ${whole(draft.tokens)} tokens.`,
    helped && `Self-correction helped the draft with ${helped}.`,
    going(1).some(({ row }) => row.strategy.includes("+")) ? "A mixture's gain includes that of its first part." : "",
    hurt && `Self-correction hurt the draft with ${hurt}.`,
    untold && `The data cannot tell whether self-correction helped or hurt the draft with ${untold}.`,
    ahead && `A plain vote at equal tokens did worse than ${ahead}.`,
    behind && `A plain vote at equal tokens did better than ${behind}.`,
  ].filter(Boolean);
}
