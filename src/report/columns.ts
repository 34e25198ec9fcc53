/** The columns of a table of results. `sections/tables.ts` renders them as HTML, and `cli/show-summary.ts` as text. */

import type { PlainVote, Rate, Row, Summary } from "../eval/results/summary.js";
import { FLAGGED_ABOVE, moneyText, PRICED_QUESTIONS, type Words, wordsOf } from "../eval/results/wording.js";
import type { Interval } from "../stats/interval.js";
import { amount, percent, percentRange, whole } from "../support/format.js";
import { accuracyOf, isScored } from "./rows.js";

interface NumberCell {
  kind: "number";
  text: string;
  /** Replaces `text` in the terminal. */
  terminalText?: string;
  estimated?: boolean;
  flagged?: boolean;
  /** A second line, on the page only. */
  detail?: string | false | null;
}

export type ResultCell =
  | NumberCell
  | { kind: "accuracy" | "change"; interval: Interval }
  | { kind: "rate"; rate: Rate }
  | { kind: "vote"; vote: PlainVote; isEqual: boolean };

export interface ResultColumn {
  /** Its heading in each table that has it. The terminal is narrow, so it gives corrections a second table. */
  page?: string;
  terminal?: string;
  corrections?: string;
  /** Nothing where the row has no such number. `vote` is the largest plain vote in the row's table. */
  cell(row: Row, vote?: Row): ResultCell | false | null | undefined;
  /** Other columns are left out of a table in which no row has a value. */
  alwaysShown?: boolean;
  /** The page shows it without being asked. */
  decides?: "always" | "without prices";
  /** A terminal that is too narrow drops columns in this order, and never those without one. */
  dropOrder?: number;
  /** Shown under the page's tables if any row has a value. */
  note?: string;
}

const number = (text: string, more?: Partial<NumberCell>): NumberCell => ({ kind: "number", text, ...more });
const tokens = (row: Row, count: number): NumberCell => number(whole(count), { estimated: row.tokensEstimated });
const change = (interval?: Interval | null): ResultCell | null => (interval ? { kind: "change", interval } : null);
const share = (value: number): NumberCell =>
  number(percent(value), { terminalText: value > 0 ? percent(value, 0) : "", flagged: value > FLAGGED_ABOVE });

const capitalised = (word: string): string => word.replace(/^./, (letter) => letter.toUpperCase());
const COST = `Cost per ${whole(PRICED_QUESTIONS)}`;

export const resultColumns = (summary: Pick<Summary, "match">): ResultColumn[] => columnsIn(wordsOf(summary));

const columnsIn = ({ measure, title, right, wrong }: Words): ResultColumn[] => [
  {
    page: title,
    terminal: title,
    decides: "always",
    alwaysShown: true,
    cell: (row) => isScored(row) && { kind: "accuracy", interval: accuracyOf(row) },
  },
  {
    terminal: "95% interval",
    dropOrder: 8,
    cell: ({ low, high }) => low !== null && high !== null && number(percentRange({ low, high })),
  },
  { page: "Change", terminal: "Change", decides: "always", cell: (row) => change(row.change) },
  {
    page: "Agreement",
    terminal: "Agreement",
    decides: "always",
    cell: ({ agreement }) => measure === "accuracy" && agreement && { kind: "accuracy", interval: agreement },
    note: "The agreement is the share of the answers that equal those of what you do today.",
  },
  {
    page: "Accuracy where gold is known",
    terminal: "On gold",
    cell: ({ goldAccuracy }) => goldAccuracy && { kind: "accuracy", interval: goldAccuracy },
  },
  {
    page: "Correction rate",
    corrections: `${capitalised(wrong)} drafts corrected`,
    cell: ({ correctionRate: rate }) => rate && { kind: "rate", rate },
    note: `The correction rate is the share of ${wrong} drafts that end ${right}.`,
  },
  {
    page: "Misjudgment rate",
    corrections: `${capitalised(right)} drafts misjudged`,
    cell: ({ misjudgmentRate: rate }) => rate && { kind: "rate", rate },
    note: `The misjudgment rate is the share of ${right} drafts that end ${wrong}.`,
  },
  { page: "Tokens", terminal: "Tokens", decides: "without prices", cell: (row) => tokens(row, row.tokens) },
  {
    page: "Chain tokens",
    terminal: "Chain",
    dropOrder: 5,
    cell: (row, vote) => ({
      ...tokens(row, row.chainTokens),
      detail: vote && !row.onlyOn && `${(row.chainTokens / vote.chainTokens).toFixed(2)}× ${vote.strategy}`,
    }),
    note: "Chain tokens are the longest run of tokens that a question waited for.",
  },
  { page: "Prompt tokens", cell: (row) => tokens(row, row.promptTokens) },
  {
    page: "Verifier tokens",
    terminal: "Verifier",
    decides: "without prices",
    cell: (row) => row.verifierTokens > 0 && tokens(row, row.verifierTokens),
  },
  {
    page: "Seconds",
    terminal: "Seconds",
    decides: "always",
    dropOrder: 6,
    cell: ({ seconds, secondsEstimated: estimated }) =>
      seconds !== null && number(amount(seconds), { terminalText: seconds.toFixed(1), estimated }),
  },
  {
    page: COST,
    terminal: COST,
    decides: "always",
    cell: ({ cost, tokensEstimated: estimated }) => cost !== null && number(moneyText(cost), { estimated }),
  },
  {
    page: "Ceiling",
    terminal: "Ceiling",
    dropOrder: 1,
    // One sample's ceiling is its accuracy.
    cell: ({ ceiling, n }) => ceiling !== null && number(percent(ceiling), n === 1 ? { terminalText: "" } : {}),
    note: `The ceiling is how often any of the n samples is ${right}.`,
  },
  {
    terminal: "Equal vote",
    dropOrder: 7,
    cell: ({ equalVote, family }) => equalVote && family !== "correction" && number(percent(equalVote.accuracy)),
  },
  {
    page: "Plain vote at equal tokens",
    corrections: "Equal vote",
    dropOrder: 7,
    cell: ({ equalVote, cheaperVote }) => {
      const vote = equalVote ?? cheaperVote;
      return vote && { kind: "vote", vote, isEqual: vote === equalVote };
    },
    note:
      "The second line of a plain vote is the row's lead over it. Where the row spends more than the whole pool, the " +
      "vote shown is a cheaper one, and is marked as not equal.",
  },
  { corrections: "Lead over it", dropOrder: 4, cell: (row) => change(row.equalVote?.change) },
  {
    page: "Calibration error",
    terminal: "Calib. error",
    dropOrder: 3,
    cell: ({ calibrationError: error, confidenceKind }) =>
      typeof error === "number" && number(error.toFixed(3), { detail: confidenceKind }),
    note:
      "The calibration error and the Brier score judge the confidence as a probability, which a vote's share does " +
      "not claim to be; lower is better. An estimated confidence is auto's untuned one, and a calibrated one is from " +
      "a policy tuned on this model and task.",
  },
  {
    page: "Brier score",
    terminal: "Brier",
    dropOrder: 2,
    cell: ({ brierScore }) => typeof brierScore === "number" && number(brierScore.toFixed(3)),
  },
  { page: "Cut off", terminal: "Cut off", cell: (row) => share(row.cutOff) },
  { page: "No answer", terminal: "No answer", cell: (row) => share(row.noAnswer) },
  {
    page: "Failed",
    terminal: "Failed",
    cell: ({ failed }) =>
      number(whole(failed), { terminalText: failed > 0 ? String(failed) : "", flagged: failed > 0 }),
  },
];
