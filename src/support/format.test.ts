import { expect, test } from "vitest";
import { amount, formatBytes, formatCost, percent, points, whole } from "./format.js";

test("what rounds to zero has no sign", () => {
  expect([points(-0.0004), points(0.0004), points(-0.004, 0)]).toEqual(["0.0", "0.0", "0"]);
  expect([percent(-1e-17), whole(-0.3)]).toEqual(["0.0%", "0"]);
  expect([points(-0.001), points(0.1)]).toEqual(["-0.1", "+10.0"]);
});

test("a mean has three digits, and a bill keeps its cents", () => {
  const values = [0.00012345, 12.346, 1234.56];
  expect(values.map(amount)).toEqual(["0.000123", "12.3", "1,235"]);
  expect(values.map(formatCost)).toEqual(["0.000123", "12.35", "1,234.56"]);
});

test("sizes keep at least two digits from a megabyte up", () => {
  expect([12, 4096, 1.44e6, 270.4e6, 3.21e9].map(formatBytes)).toEqual([
    "12 bytes",
    "4 kB",
    "1.4 MB",
    "270 MB",
    "3.2 GB",
  ]);
});
