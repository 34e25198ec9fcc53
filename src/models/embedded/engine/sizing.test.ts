import fc from "fast-check";
import { expect, test } from "vitest";
import { holds } from "../../../../test/support/seeded.js";
import { CELL_STEP, cacheCells, limitsFor, paddingFor } from "./sizing.js";

const GB = 2 ** 30;
const LAPTOP = { freeBytes: 8 * GB, threads: 4, gpu: false };
const MODEL = { bytesPerToken: 2 ** 17, trainedContextLength: 131_072, recurrent: false };

const machines = fc.record({
  freeBytes: fc.integer({ min: -2000, max: 200_000 }).map((megabytes) => megabytes * 2 ** 20),
  threads: fc.integer({ min: 1, max: 128 }),
  gpu: fc.boolean(),
});
const models = fc.record({
  bytesPerToken: fc.nat(2 ** 22),
  trainedContextLength: fc.nat(2 ** 20),
  recurrent: fc.boolean(),
});

test("the cache takes at most half of the free memory, down to a smallest useful size", () => {
  holds(
    fc.property(machines, models, (machine, model) => {
      const cells = cacheCells(machine, model);
      expect(cells % CELL_STEP).toBe(0);
      expect(cells).toBeGreaterThanOrEqual(512);
      if (cells > 512) expect(cells * model.bytesPerToken).toBeLessThanOrEqual(machine.freeBytes / 2);
    }),
  );
});

test("the cache grows with free memory, but not without end", () => {
  const cellsWith = (freeBytes) => cacheCells({ ...LAPTOP, freeBytes }, MODEL);
  expect([GB, 2 * GB].map(cellsWith)).toEqual([4096, 8192]);
  expect(cellsWith(1000 * GB)).toBe(cellsWith(2000 * GB));
});

test("a model with a short context still gets room for many branches", () => {
  expect(cacheCells(LAPTOP, { ...MODEL, trainedContextLength: 2048 })).toBeGreaterThan(2 * 2048);
});

test("the limits leave a spare sequence, and a whole chunk fits in the cache", () => {
  holds(
    fc.property(machines, models, fc.integer({ min: 1, max: 600 }), (machine, model, steps) => {
      const { cells, sequences, slots, chunk } = limitsFor(machine, model, steps * CELL_STEP);
      expect(slots).toBeGreaterThanOrEqual(16);
      expect(sequences).toBeGreaterThan(slots);
      // The most that llama.cpp allows.
      expect(sequences).toBeLessThanOrEqual(256);
      expect(Number.isInteger(chunk) && chunk > 0 && chunk < cells).toBe(true);
    }),
  );
});

test("a recurrent model, which pays for every sequence, gets few", () => {
  expect(limitsFor(LAPTOP, { ...MODEL, recurrent: true }, 4096).sequences).toBeLessThanOrEqual(32);
});

test.each([
  ["Q4_0", [1, 2, 4, 4, 5, 8, 8, 8, 9]],
  ["Q8_0", [1, 2, 3, 4, 5, 8, 8, 8, 9]],
])("batches of 1 to 9 rows at %s are padded to %j", (quantisation, padded) => {
  expect(padded.map((_, index) => index + 1 + paddingFor(index + 1, quantisation))).toEqual(padded);
});
