import { expect, test } from "vitest";
import { runs, summaryOfRows } from "../../../test/support/summaries.js";
import { questionTableOf } from "./tables.js";

test("where the reference is kept, the list opens on the model that comes closest to it", () => {
  const cells = Object.entries({ large: 100, far: 40, near: 70 }).map(([model, matching]) => ({
    ...{ model, prices: { prompt: matching, generated: matching } },
    rows: [{ strategy: "single", scores: runs([1, matching], [0, 100 - matching]) }],
  }));
  const summary = summaryOfRows(cells, { match: { model: "large", strategy: "single", measure: "agreement" } });
  const leads = cells.filter(({ model }) => questionTableOf(summary, { model, dataset: "d" }).isLead);
  expect(leads.map(({ model }) => model)).toEqual(["near"]);
});

test("where the pick has no row, the list opens on the highest that has", () => {
  const row = (strategy, right, shown) => ({ strategy, shown, scores: runs([1, right], [0, 100 - right]) });
  const summary = summaryOfRows([{ rows: [row("cons@2", 20), row("cons@4", 40), row("single", 90, false)] }]);
  expect(summary.verdicts[0].pick).toBe("single");
  expect(questionTableOf(summary, { model: "m", dataset: "d" })).toMatchObject({ first: "cons@4", isPick: false });
});
