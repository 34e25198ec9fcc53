import fc from "fast-check";
import { expect, test } from "vitest";
import { PLAIN_SAMPLING } from "../../../../test/support/runs.js";
import { holds } from "../../../../test/support/seeded.js";
import { argmax, draw, truncate } from "./draw.js";

const sum = (values) => values.reduce((total, value) => total + value, 0);

/** Top-k, then top-p over what is left, then min-p, each by a full sort. */
function naivelyKept(probabilities, { topK, topP, minP }) {
  const ranked = [...probabilities.keys()].sort((a, b) => probabilities[b] - probabilities[a] || a - b);
  const top = topK > 0 ? ranked.slice(0, topK) : ranked;
  const mass = (tokens) => sum(tokens.map((token) => probabilities[token]));
  return top
    .filter((_, rank) => topP === 1 || mass(top.slice(0, rank)) < topP * mass(top))
    .filter((token) => probabilities[token] >= minP * probabilities[ranked[0]])
    .sort((a, b) => a - b);
}

// Few distinct weights make ties, and the cube makes a long tail.
const distributions = fc
  .array(fc.integer({ min: 1, max: 12 }), { minLength: 1, maxLength: 80, size: "max" })
  .map((roots) => roots.map((root) => root ** 3))
  .map((weights) => Float32Array.from(weights, (weight) => weight / sum(weights)));

// Round shares would sit exactly on a boundary, where rounding decides.
const samplings = fc.record({
  temperature: fc.constant(1),
  topK: fc.constantFrom(0, 0, 1, 2, 7, 40, 1000),
  topP: fc.constantFrom(1, 0.000317, 0.313717, 0.803171, 0.951373),
  minP: fc.constantFrom(0, 0.0517, 0.3171, 1),
});

test("truncation keeps what a full sort would keep", () => {
  holds(
    fc.property(distributions, samplings, (probabilities, sampling) => {
      const kept = truncate(probabilities, sampling) ?? [...probabilities.keys()];
      expect(kept).toEqual(naivelyKept(probabilities, sampling));
    }),
    400,
  );
});

test("each kept token is drawn in proportion to its probability, and no other is", () => {
  const steps = 500;
  holds(
    fc.property(distributions, samplings, (probabilities, sampling) => {
      const kept = truncate(probabilities, sampling);
      const counts = Array(probabilities.length).fill(0);
      for (let step = 0; step < steps; step++) counts[draw(probabilities, kept, (step + 0.5) / steps)]++;
      const allowed = naivelyKept(probabilities, sampling);
      const mass = sum(allowed.map((token) => probabilities[token]));
      const errors = counts.map((count, token) =>
        allowed.includes(token) ? Math.abs(count - (steps * probabilities[token]) / mass) : count * steps,
      );
      expect(Math.max(...errors)).toBeLessThan(1.01);
    }),
  );
});

test("top-p stops at the token that reaches it exactly", () => {
  expect(truncate(Float32Array.of(0.125, 0.5, 0.25, 0.125), { ...PLAIN_SAMPLING, topP: 0.75 })).toEqual([1, 2]);
});

test.each([0, 1 - 2 ** -53])("a token of probability 0 is not drawn at %d", (uniform) => {
  expect(draw(Float32Array.of(0, 0.9999999, 0), undefined, uniform)).toBe(1);
});

test("the first of equally likely tokens is the likeliest", () => {
  expect(argmax(Float32Array.of(-9, -2, -2, -5))).toBe(1);
});
