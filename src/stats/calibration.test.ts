import fc from "fast-check";
import { expect, test } from "vitest";
import { holds } from "../../test/support/seeded.js";
import { brierScore, calibrationError, coverageCurve } from "./calibration.js";

const forecasts = (...pairs) => pairs.map(([confidence, score]) => ({ confidence, score }));
const FOUR = forecasts([0.3, 0], [1, 1], [0.9, 0], [0.3, 1]);

test("errors cancel within a bin and not across bins, and 1 lies in the last", () => {
  expect(calibrationError(FOUR)).toBeCloseTo((0.9 + 0.4) / 4, 12);
  expect(calibrationError(forecasts([0.9, 1], [1, 0.9]))).toBeCloseTo(0, 12);
  expect(calibrationError(forecasts([0.7 - 0.4, 1], [0.39, 0]))).toBeCloseTo(0.31 / 2, 12);
});

test("the Brier score is the mean squared error", () => {
  expect(brierScore(FOUR)).toBeCloseTo((0.09 + 0 + 0.81 + 0.49) / 4, 12);
});

test("equal confidences are answered together", () => {
  expect(coverageCurve(FOUR)).toEqual([
    { threshold: 1, answered: 0.25, accuracy: 1 },
    { threshold: 0.9, answered: 0.5, accuracy: 0.5 },
    { threshold: 0.3, answered: 1, accuracy: 0.5 },
  ]);
});

test("no forecasts give no figure", () => {
  expect([calibrationError([]), brierScore([]), coverageCurve([])]).toEqual([null, null, []]);
});

test("a weight counts as so many copies", () => {
  const eighths = fc.nat(8).map((count) => count / 8);
  holds(
    fc.property(fc.array(fc.record({ confidence: eighths, score: eighths, weight: fc.nat(3) })), (weighted) => {
      const copies = weighted.flatMap(({ weight, ...one }) => Array(weight).fill(one));
      for (const figure of [calibrationError, brierScore, coverageCurve])
        expect(figure(weighted)).toEqual(figure(copies));
    }),
  );
});
