import { expect, test } from "vitest";
import { objectTable } from "./object-table.js";

test("keys that differ only in case each keep their own column", () => {
  const { names, rows } = objectTable([{ k: 1, K: 2 }, { K: 3 }, { K: 5, k: 4 }]);
  expect([names, ...rows.map(({ fields }) => fields)]).toEqual([
    ["k", "K"],
    ["1", "2"],
    ["", "3"],
    ["4", "5"],
  ]);
});
