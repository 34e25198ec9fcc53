import fc from "fast-check";
import { expect, test } from "vitest";
import { holds } from "../../../test/support/seeded.js";
import { randomStream } from "../../support/random.js";
import { aggregate } from "./aggregate.js";
import { nextBeam } from "./beam.js";
import { nextTips } from "./dvts.js";
import { effectiveSize, logOdds, RESAMPLERS, softmax } from "./resampling.js";
import { normalisedEntropy, temperatureFor } from "./tempering.js";

const near = (values) => values.map((value) => expect.closeTo(value, 5));
const sharesOf = (scores, temperature) => softmax(scores.map(logOdds), temperature);
const drawing =
  (...values) =>
  () =>
    values.shift();

test("step scores are aggregated", () => {
  const all = ["product", "min", "last", "mean"].map((how) => aggregate([0.9, 0.4, 0.8], how));
  expect([...all, aggregate([], "product")]).toEqual(near([0.288, 0.4, 0.8, 0.7, 0]));
});

test.each([
  [1, [0.765957, 0.12766, 0.085106, 0.021277], 1.637509],
  [2, [0.524041, 0.213939, 0.17468, 0.08734], 2.789166],
])("at a temperature of %d, shares follow the odds", (temperature, shares, size) => {
  const found = sharesOf([0.9, 0.6, 0.5, 0.2], temperature);
  expect([...found, effectiveSize(found)]).toEqual(near([...shares, size]));
});

test("odds are finite at 0 and 1, and magnify gaps near 1", () => {
  expect([logOdds(1), logOdds(0)]).toEqual(near([16.118096, -16.118096]));
  expect(sharesOf([0.9999, 0.999, 0.99, 0.9])).toEqual(near([0.900324, 0.089951, 0.008914, 0.00081]));
});

test("the resamplers pick the parents under their draws", () => {
  const shares = sharesOf([0.9, 0.6, 0.5, 0.2]);
  expect(RESAMPLERS.multinomial(shares, 4, drawing(0.1, 0.8, 0.95, 0.99))).toEqual([0, 1, 2, 3]);
  expect(RESAMPLERS.systematic(shares, 4, drawing(0.5))).toEqual([0, 0, 0, 1]);
  expect(RESAMPLERS.systematic([0.5, 0.49], 2, drawing(0.999))).toEqual([0, 1]);
});

test.each([
  ["none", 1, [0, 0, 0, 0]],
  ["ess", 3.409187, [0, 0, 1, 2]],
  ["entropy", 5.082701, [0, 0, 1, 3]],
  ["base", 1.9, [0, 0, 0, 1]],
])("the schedule %s tempers a lopsided early round", (schedule, temperature, parents) => {
  const scores = [0.99, 0.6, 0.5, 0.2];
  const found = temperatureFor(sharesOf(scores), 0.1, schedule);
  expect([found, normalisedEntropy(sharesOf(scores))]).toEqual(near([temperature, 0.107495]));
  expect(RESAMPLERS.systematic(sharesOf(scores, found), 4, drawing(0.5))).toEqual(parents);
  // Not late, not when the shares are even, and never with two particles or one.
  const untouched = [temperatureFor(sharesOf(scores), 0.5, schedule)];
  for (const few of [[0.6, 0.5, 0.5, 0.4], [1, 0], [1]]) untouched.push(temperatureFor(sharesOf(few), 0.1, schedule));
  expect(untouched).toEqual([1, 1, 1, 1]);
});

test("a beam keeps the best of all, and dvts the best of each subtree", () => {
  const scores = [0.62, 0.91, 0.15, 0.89, 0.58, 0.4, 0.05, 0.7];
  const nodes = scores.map((score, index) => ({ state: "open", score, depth: 1, text: String(index) }));
  const named = (found) => found.map(({ text }) => text).join("");
  expect([named(nextBeam(nodes, 2, 8)), named(nextTips(nodes, 4))]).toEqual(["13131313", "17"]);
  expect(named(nextBeam([nodes[1], { ...nodes[1] }, nodes[0]], 2, 3))).toBe("101");
  expect(named(nextTips(nodes.with(1, { ...nodes[1], state: "answered" }), 4))).toBe("7");
  expect(named(nextTips(nodes.with(1, { ...nodes[1], state: "spent" }), 4))).toBe("37");
});

const score = fc.oneof(fc.constantFrom(0, 1), fc.double({ min: 0, max: 1, noNaN: true }));
const populations = fc.tuple(fc.array(score, { minLength: 1, maxLength: 20 }), fc.constantFrom(0.001, 1, 1000));

test("systematic resampling gives each particle its share of the places, rounded up or down", () => {
  holds(
    fc.property(populations, fc.integer({ min: 1, max: 40 }), fc.nat(), ([scores, temperature], count, seed) => {
      const shares = sharesOf(scores, temperature);
      const parents = RESAMPLERS.systematic(shares, count, randomStream(seed));
      expect(parents).toHaveLength(count);
      for (const [index, share] of shares.entries()) {
        expect(Math.abs(parents.filter((parent) => parent === index).length - share * count)).toBeLessThan(1 + 1e-9);
      }
    }),
  );
});

test("multinomial resampling is unbiased, and never picks a particle with no share", () => {
  holds(
    fc.property(populations, fc.nat(), ([scores, temperature], seed) => {
      const shares = sharesOf(scores, temperature);
      const parents = RESAMPLERS.multinomial(shares, 2000, randomStream(seed));
      for (const [index, share] of shares.entries()) {
        const found = parents.filter((parent) => parent === index).length / 2000;
        expect(Math.abs(found - share)).toBeLessThanOrEqual(share === 0 ? 0 : 0.06);
      }
    }),
    20,
  );
});
