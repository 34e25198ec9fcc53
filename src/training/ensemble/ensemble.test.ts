import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { holds } from "../../../test/support/seeded.js";
import { sigmoid } from "../../stats/sigmoid.js";
import { randomStream } from "../../support/random.js";
import { logitsOf, scoreOf } from "../../verifiers/probe/heads.js";
import { stepLabels, trainHeads } from "./ensemble.js";
import { fitHeads } from "./fit.js";
import { Matrix, startKernels } from "./matrix.js";
import { Predictor } from "./predictor.js";
import { Scaler } from "./scaler.js";
import { bestShift } from "./threshold.js";

beforeAll(() => void startKernels(1));

const dot = (a, b) => a.reduce((sum, value, index) => sum + value * b[index], 0);
const vectors = (count, length, random) =>
  Array.from({ length: count }, () => Float32Array.from({ length }, () => 2 * random() - 1));

test("ggml's products equal plain ones at any shape", () => {
  const side = fc.integer({ min: 1, max: 40 });
  holds(
    fc.property(side, side, fc.integer({ min: 1, max: 9 }), fc.nat(), (height, width, count, seed) => {
      const random = randomStream(seed);
      const [rows, given] = [vectors(height, width, random), vectors(count, width, random)];
      const columns = Array.from({ length: width }, (_, column) => Float32Array.from(rows, (row) => row[column]));
      for (const matrix of [Matrix.ofRows(rows, width, count), Matrix.ofColumns(columns, height, count)]) {
        const products = matrix.times(given).map((product) => [...product]);
        matrix.free();
        expect(products).toEqual(given.map((vector) => rows.map((row) => expect.closeTo(dot(row, vector), 4))));
      }
    }),
    40,
  );
});

test("each head ends where its errors balance the L2 penalty towards its anchor", async () => {
  const random = randomStream(1);
  const rows = vectors(90, 7, random);
  const targets = Float32Array.from(rows, (row) => Number(row[0] + random() > 0.5));
  const heads = vectors(3, 7, random).map((anchor) => ({
    anchor,
    sampleWeight: Float32Array.from(rows, () => random()),
  }));
  for (const [head, { weights }] of (await fitHeads({ rows, targets, heads, l2Strength: 0.7 })).entries()) {
    const { anchor, sampleWeight } = heads[head];
    const residuals = rows.map((row, index) => sampleWeight[index] * (sigmoid(dot(row, weights)) - targets[index]));
    for (const [column, weight] of weights.entries()) {
      const slope = rows.reduce((sum, row, index) => sum + row[column] * residuals[index], 0);
      expect(slope + 0.7 * (weight - anchor[column])).toBeCloseTo(0, 1);
    }
    expect(weights[0]).toBeGreaterThan(1);
  }
});

test("the heads agree where they have seen labels, and differ where they have not", async () => {
  const example = (question, ...row) => ({ solution: { question }, rows: [Float32Array.of(...row, 1)] });
  const labelled = Array.from({ length: 200 }, (_, index) => ({
    example: example(`q${index}`, index % 2 ? 1 : -1, 0),
    verdict: index % 2 ? -1 : "wrong",
  }));
  const heads = await trainHeads(labelled, 3, { heads: 32, diversity: 0.25, target: "outcome", seed: 0 });
  const predictor = new Predictor([example("seen", 1, 0), example("new", 0, 1)], 3, 32);
  const [[seen], [unseen]] = predictor.predictions(heads);
  predictor.free();
  expect(seen.mean).toBeGreaterThan(0.95);
  expect(unseen.mean).toBeCloseTo(0.5, 1);
  expect(unseen.deviation).toBeGreaterThan(10 * seen.deviation);
});

test("folding the scaler into the heads keeps their scores, with a constant feature too", () => {
  const random = randomStream(2);
  const rows = vectors(20, 4, random).map((row) => Float32Array.of(300 + 5 * row[0], row[1], 0.1, 0));
  const scaler = new Scaler(rows, Float32Array.of(1, 0.5, 1, 1));
  const [head] = vectors(1, scaler.length, random);
  for (const row of rows) {
    expect(scoreOf(logitsOf(scaler.unscaled([head]), row))).toBeCloseTo(sigmoid(dot(scaler.scaled(row), head)), 4);
  }
});

test("steps after the first error are left out, and a wrong outcome marks them all", () => {
  expect([stepLabels(2, 5), stepLabels(-1, 2), stepLabels("wrong", 2)]).toEqual([
    [1, 1, 0],
    [1, 1],
    [0, 0],
  ]);
});

test("the shift puts the cut between wrong steps and sound ones", () => {
  const solutions = [
    { logits: [3, 1], hasError: true },
    { logits: [3, 3], hasError: false },
  ];
  expect(bestShift(solutions)).toBeCloseTo(-2, 0);
  expect(bestShift(solutions.slice(1))).toBe(0);
});
