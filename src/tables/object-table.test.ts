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

test("a Date at midnight is its date, and a Set is a list", () => {
  const row = { day: new Date("2024-03-05"), instant: new Date("2024-03-05T01:00Z"), golds: new Set(["a", "b"]) };
  expect(objectTable([row]).rows[0].fields).toEqual(["2024-03-05", "2024-03-05T01:00:00.000Z", '["a","b"]']);
});
