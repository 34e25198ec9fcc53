import { expect, test } from "vitest";
import { inputOf, madeUpRow } from "../../test/support/report-inputs.js";
import { showSummary } from "./show-summary.js";

const change = { value: 0.01, low: -0.02, high: 0.04 };
const vote = { n: 3, accuracy: 0.4, change };
const rate = { value: 0.3, low: 0.1, high: 0.55, count: 3, of: 10 };
const { summary } = inputOf({
  rows: [
    madeUpRow({ strategy: "think@8", equalVote: vote, ceiling: 0.9, seconds: 1.26, secondsEstimated: true }),
    madeUpRow({ strategy: "rci", family: "correction", change, correctionRate: rate, equalVote: vote, failed: 2 }),
    madeUpRow({ strategy: "cove", family: "correction", correctionRate: rate, cheaperVote: vote, cutOff: 0.2 }),
  ],
});

test("the tables leave out empty columns, and corrections get a second one", () => {
  expect(showSummary(summary).split("\n").slice(2)).toEqual([
    "Strategy  Accuracy  95% interval  Change                Tokens  Chain  Seconds  Ceiling  Equal vote  Cut off  Failed",
    "think@8      50.0%  41.0 to 59.0  -                        200    200     ~1.3    90.0%       40.0%        -       -",
    "rci          50.0%  41.0 to 59.0   +1.0 (-2.0 to +4.0)     200    200        -        -           -        -       2",
    "cove         50.0%  41.0 to 59.0  -                        200    200        -        -           -      20%       -",
    "",
    "Correction  Wrong drafts corrected      Equal vote      Lead over it",
    "rci          30.0% (10 to 55), 3 of 10  40.0%            +1.0 (-2.0 to +4.0)",
    "cove         30.0% (10 to 55), 3 of 10  pool too small  -",
  ]);
});

test.each([
  [104, "Strategy, Accuracy, 95% interval, Change, Tokens, Seconds, Equal vote, Cut off, Failed"],
  [10, "Strategy, Accuracy, Change, Tokens, Cut off, Failed"],
])("a terminal %i wide drops the least needed columns", (width, headings) => {
  expect(showSummary(summary, width).split("\n")[2]?.replace(/ {2,}/g, ", ")).toBe(headings);
});
