import fc from "fast-check";
import { expect, test } from "vitest";
import { holds } from "../../../../../test/support/seeded.js";
import { atLeast } from "../draw.js";
import { DepthSearch } from "./depth-search.js";
import { divergenceFloor, divergenceRange, earlyLayers, isDeep, jensenShannon } from "./divergence.js";

const sum = (values) => values.reduce((total, value) => total + value, 0);

function softmax(logits) {
  const weights = Array.from(logits, Math.exp);
  const total = sum(weights);
  return Float32Array.from(weights, (weight) => weight / total);
}

/** A head that is the identity: a state is its own logits. */
const projection = {
  probabilities: (states, tokens) => states.map((state) => softmax(tokens?.map((token) => state[token]) ?? state)),
};

function queryOf(layers, g, rho) {
  const p = softmax(layers.at(-1));
  const final = { logprob: (token) => Math.log(p[token]), above: (least) => atLeast(p, least), probabilities: () => p };
  return { states: layers.slice(0, earlyLayers(rho, layers.length)), final, input: 0, g };
}

const divergencesOf = (layers) => layers.map((layer) => jensenShannon(softmax(layers.at(-1)), softmax(layer)));

test.each([
  [[1, 0], [0, 1], 1],
  [[0.5, 0.5], [1, 0], 0.311278],
  [[0.9, 0.1], [0.1, 0.9], 0.531004],
])("the divergence of %j and %j is %f bits", (p, q, bits) => {
  expect(jensenShannon(p, q)).toBeCloseTo(bits, 6);
});

test("the cut-off is ceil(rho · layers), untouched by floating point", () => {
  const layers = [16, 20, 24, 28, 32, 36, 40, 48, 80];
  expect(layers.map((count) => earlyLayers(0.85, count) + 1)).toEqual([14, 17, 21, 24, 28, 31, 34, 41, 68]);
  expect(earlyLayers(0.55, 100) + 1).toBe(55);
});

test.each([
  ["004 300 400", [0.896901, 0.024398, 0.003827], false],
  ["004 004 040", [0.896901, 0.896901, 0.896901], true],
  ["040 200 005", [0.896901, 0.084793, 0.93577], false],
  ["040 040 0x0", [0.896901, 0.896901, 0.657701], true],
])("layers with the logits %s diverge by %j, so deep is %s", (spelt, expected, deep) => {
  const layers = `${spelt} 500`.split(" ").map((layer) => [...layer].map((digit) => (digit === "x" ? 1.7 : +digit)));
  const divergence = divergencesOf(layers);
  expect(divergence.slice(0, 3)).toEqual(expected.map((bits) => expect.closeTo(bits, 5)));
  expect(isDeep(divergence, 0.5, 0.85)).toBe(deep);
  expect(new DepthSearch(projection).areDeep([queryOf(layers, 0.5, 0.85)])).toEqual([deep]);
});

const logits = (size) =>
  fc.array(
    fc.integer({ min: -120, max: 120 }).map((x) => x / 10),
    { minLength: size, maxLength: size },
  );

test("every bound holds, whatever the shortlist", () => {
  holds(
    fc.property(logits(12), logits(12), fc.integer({ min: 1, max: 12 }), (final, layer, listed) => {
      const [p, q] = [[...softmax(final)], [...softmax(layer)]];
      const truth = jensenShannon(p, q);
      const shape = [...softmax(layer.slice(0, listed))];
      const { low, high } = divergenceRange(p.slice(0, listed), q.slice(0, listed));
      for (const floor of [low, divergenceFloor(p.slice(0, listed), shape, truth)]) {
        expect(floor).toBeLessThan(truth + 1e-4);
      }
      expect(high).toBeGreaterThan(truth - 1e-4);
    }),
    500,
  );
});

test("the search agrees with measuring every layer, whatever it has learnt before", () => {
  const search = new DepthSearch(projection);
  const seen = new Set();
  // Each layer is part of the way from noise to the last, as in a real model.
  const token = fc
    .array(logits(40), { minLength: 8, maxLength: 8 })
    .map((noise) =>
      noise.map((layer, depth) => layer.map((logit, id) => (logit * (7 - depth) + noise[7][id] * depth) / 14)),
    );
  const share = fc.integer({ min: 1, max: 19 }).map((twentieths) => twentieths / 20);
  holds(
    fc.property(fc.array(token, { maxLength: 4 }), share, share, (tokens, g, rho) => {
      const expected = tokens.map((layers) => isDeep(divergencesOf(layers), g, rho));
      for (const deep of expected) seen.add(deep);
      expect(search.areDeep(tokens.map((layers) => queryOf(layers, g, rho)))).toEqual(expected);
    }),
    200,
  );
  expect(seen.size).toBe(2);
});
