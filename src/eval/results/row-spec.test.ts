import { expect, test } from "vitest";
import { isOracle } from "./row-spec.js";

test("only pass is a ceiling, though mean needs the gold answer too", () => {
  const strategies = ["pass@4", "PASS@4", "mean@4", "cons@4", "passable"];
  expect(strategies.filter((strategy) => isOracle({ strategy }))).toEqual(["pass@4", "PASS@4"]);
});
