import { expect, test } from "vitest";
import { topConfidence } from "../../models/embedded/engine/step-signals.js";
import { percentile } from "../../stats/percentile.js";
import { keptCount } from "../ranking.js";
import { betaConfidence, votesNeeded } from "./beta-rule.js";
import { groupsOf, traceScore } from "./trace-confidence.js";

test.each([
  [1, 0, 0.75],
  [3, 0, 0.9375],
  [4, 0, 0.96875],
  [5, 1, 0.9375],
  [6, 1, 0.96484375],
  [7, 2, 0.9453125],
  [8, 2, 0.96728515625],
  [3, 3, 0.5],
  [2000, 2000, 0.5],
])("%i votes against %i give a confidence of %f", (a, b, confidence) => {
  expect(betaConfidence(a, b)).toBeCloseTo(confidence, 9);
});

test("the smallest lead that stops, against 0 to 10 votes", () => {
  const leads = Array.from({ length: 11 }, (_, b) => b + votesNeeded(b, b, 0.95, 40));
  expect(leads).toEqual([4, 6, 8, 9, 11, 12, 14, 15, 17, 18, 19]);
});

test.each([
  [[0.7, 0.2, 0.06, 0.04], 3, 1.593175],
  [[0.97, 0.01, 0.01, 0.01], 3, 3.080267],
  [[0.7, 0.2, 0.06, 0.04], 2, 0.983056],
])("the confidence of %j over its top %i is %f", (p, k, confidence) => {
  const distribution = { likeliest: (count) => [0, 1, 2, 3].slice(0, count), logprob: (token) => Math.log(p[token]) };
  expect(topConfidence(distribution, k)).toBeCloseTo(confidence, 6);
});

test("a trace's groups and scores", () => {
  const trace = [5, 6, 4, 2, 3, 7, 8, 6];
  expect(groupsOf(trace, 3)).toEqual([5, 4, 3, 4, 6, 7]);
  expect(["mean", "tail", "lowest", "bottom"].map((kind) => traceScore(trace, kind, 3))).toEqual([5.125, 7, 3, 3]);
  expect(traceScore(trace, "bottom", 3, 0.5)).toBeCloseTo(3.666667, 6);
  expect([traceScore(trace, "lowest", 2048), traceScore([], "lowest", 3)]).toEqual([5.125, 0]);
});

test("percentiles interpolate", () => {
  expect(percentile([3, 5, 4, 6, 2], 0.9)).toBeCloseTo(5.6, 9);
  expect(percentile([3, 5, 4, 6, 2], 1 - 0.9)).toBeCloseTo(2.4, 9);
});

test("the kept count rounds up, and is never 0", () => {
  expect([keptCount(48, 0.5), keptCount(5, 0.5), keptCount(100, 0.55), keptCount(1, 0.01)]).toEqual([24, 3, 55, 1]);
});
