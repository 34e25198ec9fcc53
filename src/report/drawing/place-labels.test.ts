import fc from "fast-check";
import { Bounds } from "vega";
import { expect, test } from "vitest";
import { boxAround, type Position } from "./geometry.js";
import { placeLabels } from "./place-labels.js";

const bounds = new Bounds().set(0, 0, 280, 500);

function place(markers: Position[], width = 70): ReturnType<typeof placeLabels> {
  const labels = markers.map((anchor) => ({ anchor, width, height: 14 }));
  return placeLabels(labels, { bounds, markers, strokes: [] });
}

test("25 crowded points all get a label that is in bounds and covers nothing", () => {
  const point = fc.record({ x: fc.integer({ min: 200, max: 250 }), y: fc.integer({ min: 100, max: 150 }) });
  fc.assert(
    fc.property(fc.array(point, { minLength: 25, maxLength: 25 }), (markers) => {
      const boxes = place(markers).flatMap((placement) => placement?.box ?? []);
      expect(boxes).toHaveLength(25);
      for (const [index, box] of boxes.entries()) {
        expect(bounds.encloses(box)).toBe(true);
        const obstacles = [...boxes.slice(0, index), ...markers.map((marker) => boxAround(marker, 4))];
        expect(obstacles.some((obstacle) => obstacle.intersects(box))).toBe(false);
      }
    }),
    { numRuns: 20, seed: 1 },
  );
});

test("a lone label sits beside its point with no leader", () => {
  expect(place([{ x: 100, y: 100 }])).toEqual([{ box: { x1: 108, x2: 178, y1: 93, y2: 107 } }]);
});

test("a label that fits nowhere is not placed", () => {
  expect(place([{ x: 100, y: 100 }], 400)).toEqual([undefined]);
});
