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
