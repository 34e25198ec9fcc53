import { expect, test } from "vitest";
import { binomialTail, mostErrors, trialsToPass } from "./binomial.js";

test.each([
  [2, 0.002336],
  [5, 0.062342],
  [6, 0.123743],
])("at most %i errors in 200 at a rate of 0.05 has the chance %d", (errors, chance) => {
  expect(binomialTail(errors, 200, 0.05)).toBeCloseTo(chance, 6);
});

test.each([
  [0.01, 230, [-1, -1, 1, 5, 13]],
  [0.02, 114, [-1, 1, 5, 13, 31]],
  [0.05, 45, [1, 5, 18, 40, 87]],
])("a rate of %d needs %i trials, and allows %j errors", (rate, fewest, errors) => {
  expect(trialsToPass(0, rate, 0.1)).toBe(fewest);
  expect([100, 200, 500, 1000, 2000].map((trials) => mostErrors(trials, rate, 0.1))).toEqual(errors);
});

test("many trials do not underflow, and a rate at the limit never passes", () => {
  expect(binomialTail(5000, 100_000, 0.05)).toBeCloseTo(0.504, 2);
  expect(mostErrors(0, 0.05, 0.1)).toBe(-1);
  expect(trialsToPass(0.05, 0.05, 0.1)).toBe(Number.POSITIVE_INFINITY);
});
