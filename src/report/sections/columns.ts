import type { Rate, Row } from "../../eval/results/summary.js";
import { FLAGGED_ABOVE } from "../../eval/results/wording.js";
import type { Interval } from "../../stats/interval.js";
import { amount, outOf, percent, percentRange, whole } from "../../support/format.js";
import { about, signedPoints, signedRange } from "../format.js";
import { type Content, type Html, html } from "../html.js";
import { accuracyOf, isScored } from "../rows.js";

export interface ResultColumn {
  heading: string;
  /** Null where the row has no such number. `vote` is its table's largest plain vote. */
  cell(row: Row, vote?: Row): Content;
  /** Left out of a table in which no row has it. */
  optional?: boolean;
  /** Under the tables, if any row has the column. */
  note?: string;
}

const tokens = (row: Row, count: number): string => about(row.tokensEstimated) + whole(count);

export const COLUMNS: readonly ResultColumn[] = [
  {
    heading: "Accuracy",
    cell: (row) =>
      isScored(row) ? html`<b>${percent(row.accuracy)}</b> <small>${percentRange(accuracyOf(row))}</small>` : null,
  },
  { heading: "Change", cell: ({ change }) => change && difference(change) },
  {
    heading: "Correction rate",
    optional: true,
    cell: (row) => rate(row.correctionRate),
    note: "The correction rate is the share of wrong drafts that end right.",
  },
  {
    heading: "Misjudgment rate",
    optional: true,
    cell: (row) => rate(row.misjudgmentRate),
    note: "The misjudgment rate is the share of right drafts that end wrong.",
  },
  { heading: "Tokens", cell: (row) => tokens(row, row.tokens) },
  {
    heading: "Chain tokens",
    cell: (row, vote) =>
      html`${tokens(row, row.chainTokens)}${vote && !row.onlyOn && html`<br><small>${(row.chainTokens / vote.chainTokens).toFixed(2)}× ${vote.strategy}</small>`}`,
    note: "Chain tokens are the longest run of tokens that a question waited for.",
  },
  { heading: "Prompt tokens", cell: (row) => tokens(row, row.promptTokens) },
  {
    heading: "Verifier tokens",
    optional: true,
    cell: (row) => (row.verifierTokens > 0 ? tokens(row, row.verifierTokens) : null),
  },
  {
    heading: "Seconds",
    optional: true,
    cell: ({ seconds, secondsEstimated }) => (seconds === null ? null : about(secondsEstimated) + amount(seconds)),
  },
  {
    heading: "Cost",
    optional: true,
    cell: ({ cost, tokensEstimated }) => (cost === null ? null : about(tokensEstimated) + amount(cost)),
  },
  {
    heading: "Ceiling",
    optional: true,
    cell: ({ ceiling }) => (ceiling === null ? null : percent(ceiling)),
    note: "The ceiling is how often any of the n samples is right.",
  },
  {
    heading: "Plain vote at equal tokens",
    optional: true,
    cell: plainVote,
    note:
      "The second line of a plain vote is the row's lead over it. Where the row spends more than the whole pool, the " +
      "vote shown is a cheaper one, and is marked as not equal.",
  },
  {
    heading: "Calibration error",
    optional: true,
    cell: ({ calibrationError: error, confidenceKind }) =>
      typeof error === "number" ? html`${error.toFixed(3)}<br><small>${confidenceKind}</small>` : null,
    note:
      "The calibration error and the Brier score judge the confidence as a probability, which a vote's share does " +
      "not claim to be; lower is better. An estimated confidence is auto's untuned one, and a calibrated one is from " +
      "a policy tuned on this model and task.",
  },
  { heading: "Brier score", optional: true, cell: ({ brierScore }) => brierScore?.toFixed(3) ?? null },
  { heading: "Cut off", cell: (row) => flagged(percent(row.cutOff), row.cutOff > FLAGGED_ABOVE) },
  { heading: "No answer", cell: (row) => flagged(percent(row.noAnswer), row.noAnswer > FLAGGED_ABOVE) },
  { heading: "Failed", cell: ({ failed }) => flagged(whole(failed), failed > 0) },
];

const GENERAL_NOTES =
  "Tokens, seconds and cost are means per question, and small figures are 95% intervals. Change is the paired " +
  "difference from the baseline in points, coloured where its interval leaves out zero. ≈ marks an estimate: " +
  "seconds worked out from the tokens, or counts that a server or a recording did not give. " +
  `⚠ marks a rate above ${100 * FLAGGED_ABOVE}%, or failed questions, which are not counted as wrong.`;

export function columnNotes(rows: readonly Row[]): string {
  const notes = COLUMNS.flatMap(({ note, cell }) => (note && rows.some((row) => cell(row) !== null) ? note : []));
  return [GENERAL_NOTES, ...notes].join(" ");
}

function rate(known: Rate | null | undefined): Content {
  return known ? html`${percent(known.value)}<br><small>${percentRange(known)}<br>${outOf(known)}</small>` : null;
}

function plainVote({ equalVote, cheaperVote }: Row): Content {
  const vote = equalVote ?? cheaperVote;
  if (!vote) return null;
  const caution = cheaperVote && html`<br><mark>⚠ not equal</mark>`;
  return html`${percent(vote.accuracy)} <small>cons@${amount(vote.n)}</small><br>${difference(vote.change)}${caution}`;
}

function difference(change: Interval): Html {
  const direction = change.low > 0 ? "good" : change.high < 0 ? "bad" : "";
  return html`<span class="${direction}">${signedPoints(change.value)}</span> <small>${signedRange(change)}</small>`;
}

function flagged(text: string, flag: boolean): Content {
  return flag ? html`<mark>⚠ ${text}</mark>` : text;
}
