import type { Interval, Row } from "../../eval/summary.js";
import { about, amount, percent, percentRange, signed, signedRange, whole } from "../format.js";
import { type Content, type Html, html } from "../html.js";
import { accuracyOf, isScored } from "../rows.js";

export interface Column {
  heading: string;
  /** Null where the row has no such number. */
  cell(row: Row): Content;
  /** Left out of a table in which no row has it. */
  optional?: boolean;
}

const FLAGGED_ABOVE = 0.05;

const tokens = (row: Row, count: number): string => about(row.tokensEstimated) + whole(count);

export const COLUMNS: readonly Column[] = [
  {
    heading: "Accuracy",
    cell: (row) =>
      isScored(row) ? html`<b>${percent(row.accuracy)}</b> <small>${percentRange(accuracyOf(row))}</small>` : null,
  },
  { heading: "Change", cell: ({ change }) => change && difference(change) },
  { heading: "Tokens", cell: (row) => tokens(row, row.tokens) },
  { heading: "Prompt tokens", cell: (row) => tokens(row, row.promptTokens) },
  {
    heading: "Verifier tokens",
    optional: true,
    cell: (row) => (row.verifierTokens > 0 ? tokens(row, row.verifierTokens) : null),
  },
  {
    heading: "Seconds",
    cell: ({ seconds, secondsEstimated }) => (seconds === null ? null : about(secondsEstimated) + amount(seconds)),
  },
  {
    heading: "Cost",
    optional: true,
    cell: ({ cost, tokensEstimated }) => (cost === null ? null : about(tokensEstimated) + amount(cost)),
  },
  { heading: "Ceiling", optional: true, cell: ({ ceiling }) => (ceiling === null ? null : percent(ceiling)) },
  {
    heading: "Plain vote at equal tokens",
    optional: true,
    cell: ({ equalVote: vote }) =>
      vote && html`${percent(vote.accuracy)} <small>cons@${amount(vote.n)}</small><br>${difference(vote.change)}`,
  },
  { heading: "Cut off", cell: (row) => flagged(percent(row.cutOff), row.cutOff > FLAGGED_ABOVE) },
  { heading: "No answer", cell: (row) => flagged(percent(row.noAnswer), row.noAnswer > FLAGGED_ABOVE) },
  { heading: "Failed", cell: ({ failed }) => flagged(whole(failed), failed > 0) },
];

export const COLUMN_NOTES =
  "Tokens, seconds and cost are means per question, and small figures are 95% intervals. Change is the paired " +
  "difference from the baseline in points, coloured where its interval leaves out zero. ≈ marks an estimate: " +
  "seconds worked out from the tokens, or counts that a server or a recording did not give. The ceiling is how often " +
  "any of the n samples is right. The second line of a plain vote is the row's lead over it. " +
  "⚠ marks a rate above 5%, or failed questions, which are not counted as wrong.";

function difference(change: Interval): Html {
  const direction = change.low > 0 ? "good" : change.high < 0 ? "bad" : "";
  return html`<span class="${direction}">${signed(change.value)}</span> <small>${signedRange(change)}</small>`;
}

function flagged(text: string, flag: boolean): Content {
  return flag ? html`<mark>⚠ ${text}</mark>` : text;
}
