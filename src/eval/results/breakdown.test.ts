import { expect, test } from "vitest";
import { runs, summaryOfRows } from "../../../test/support/summaries.js";

function found(golds, answers, scores = undefined) {
  const { panels, warnings } = summaryOfRows([{ golds, rows: [{ strategy: "single", answers, scores }] }]);
  return { ...panels[0].breakdowns[0], warnings };
}

test("each question is counted once, under the label that the scorer took its answer for", () => {
  const golds = runs(["bug", 6], ["billing", 4]);
  const answers = ["bug", "Bug", "defect", "billing", null, "sales", "billing", "defect", "BUG", "x".repeat(200)];
  const { confusion } = found(golds, answers, [1, 1, 1, 0, 0, 0, 1, 0, 0, 0]);
  expect(confusion.answers).toEqual(["billing", "bug", "sales", "(other)", "(no answer)"]);
  expect(confusion.counts).toEqual([
    [1, 2, 0, 1, 0],
    [1, 3, 1, 0, 1],
  ]);
  expect(confusion.labels[1]).toMatchObject({
    ...{ label: "bug", f1: 6 / 11 },
    ...{ recall: { count: 3, of: 6 }, precision: { count: 3, of: 5 } },
  });
});

test.each([
  ["answers that never recur", (index) => `city ${index}`],
  ["the results of sums", (index) => String(index % 30)],
  ["one gold answer for all", () => "yes"],
])("%s are no labels", (_, goldOf) => {
  const golds = Array.from({ length: 120 }, (_, index) => goldOf(index));
  expect(found(golds, golds)).toEqual({ warnings: [] });
});

test("one label nearly always is pointed out, unless it is nearly always due", () => {
  const answers = runs(["yes", 19], ["no", 1]);
  expect(found(runs(["yes", 10], ["no", 10]), answers).warnings).toEqual([
    expect.stringContaining(
      'single gives one label nearly always: "yes" on 95% of the questions, though it is the gold answer on 50%.',
    ),
  ]);
  expect(found(answers, answers).warnings).toEqual([]);
});

test("records are counted by field, the weakest first", () => {
  const record = (index, changes = {}) =>
    JSON.stringify({ id: index, urgent: index % 2 === 0, address: { city: `town ${index}` }, ...changes });
  const indices = [...Array(20).keys()];
  const { fields, warnings } = found(
    indices.map((index) => record(index)),
    indices.map((index) => record(index, { urgent: true, ...(index < 4 && { address: {} }) })),
  );
  expect(fields.map(({ field, right, missing }) => [field, right.count, missing])).toEqual([
    ["urgent", 10, 0],
    ["address.city", 16, 4],
    ["id", 20, 0],
  ]);
  expect(fields.map(({ confusion }) => confusion?.answers)).toEqual([["false", "true"], undefined, undefined]);
  expect(warnings).toEqual([expect.stringContaining('"true" for urgent on 100%')]);
});
