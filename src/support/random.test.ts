import { expect, test } from "vitest";
import { deriveSeed, uniformAt } from "./random.js";

const upTo = (count) => Array.from({ length: count }, (_, index) => index);

test("seeds are safe integers that differ for neighbours, swapped pairs and high bits", () => {
  const parents = [...upTo(100), 2 ** 32, 2 ** 32 + 1, 2 ** 52, Number.MAX_SAFE_INTEGER];
  const seeds = parents.flatMap((seed) => parents.map((index) => deriveSeed(seed, index)));
  expect(new Set(seeds).size).toBe(seeds.length);
  expect(seeds.every((seed) => Number.isSafeInteger(seed) && seed >= 0)).toBe(true);
});

test.each([
  ["successive positions", (index) => [uniformAt(7, 2 * index), uniformAt(7, 2 * index + 1)]],
  ["neighbouring seeds", (index) => [uniformAt(2 * index, 0), uniformAt(2 * index + 1, 0)]],
  ["a branch and its fork", (index) => [uniformAt(index, 0), uniformAt(deriveSeed(index, 0), 0)]],
  ["a draw and a fork's seed", (index) => [uniformAt(7, index), deriveSeed(7, index) / 2 ** 53]],
])("%s are uniform and independent", (_, pairAt) => {
  const counts = Array(100).fill(0);
  for (const [a, b] of upTo(10_000).map(pairAt)) counts[10 * Math.floor(10 * a) + Math.floor(10 * b)]++;
  const chiSquared = counts.reduce((sum, count) => sum + (count - 100) ** 2 / 100, 0);
  // The 99.9th percentile for 99 degrees of freedom.
  expect(chiSquared).toBeLessThan(148.2);
  expect(counts).toHaveLength(100);
});
