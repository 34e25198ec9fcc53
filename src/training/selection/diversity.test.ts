import fc from "fast-check";
import { expect, test } from "vitest";
import { holds } from "../../../test/support/seeded.js";
import { randomStream } from "../../support/random.js";
import { chooseDiversely } from "./diversity.js";

const solution = (kind, mean) => ({
  kind,
  rows: [Float32Array.from({ length: 8 }, (_, index) => Number(index === kind))],
  steps: [{ mean, deviation: 0 }],
});

test("a batch takes one of each kind that is in doubt, however many are alike, and none that is sure", () => {
  const items = [...Array(50).fill(0), 1, 2].map((kind) => solution(kind, 0.6)).concat(solution(3, 1));
  holds(
    fc.property(fc.nat(), (seed) => {
      const kinds = chooseDiversely(items, 3, randomStream(seed)).map(({ kind }) => kind);
      expect(kinds.sort()).toEqual([0, 1, 2]);
    }),
  );
});

test("it fills the batch with no solution twice, even where all are sure", () => {
  const items = fc.array(fc.tuple(fc.nat(3), fc.constantFrom(0, 0.3, 1)));
  holds(
    fc.property(items, fc.nat(12), fc.nat(), (pairs, count, seed) => {
      const chosen = chooseDiversely(
        pairs.map((pair) => solution(...pair)),
        count,
        randomStream(seed),
      );
      expect([new Set(chosen).size, chosen.length]).toEqual(Array(2).fill(Math.min(count, pairs.length)));
    }),
  );
});
