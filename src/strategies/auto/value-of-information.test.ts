import fc from "fast-check";
import { expect, test } from "vitest";
import { holds } from "../../../test/support/seeded.js";
import { priceOf } from "./policy.js";
import { expectedExcess, isWorthSampling, samplesNeeded, valueOfInformation } from "./value-of-information.js";

const voteState = (leader, runnerUp, samples = leader + runnerUp) => ({ leader, runnerUp, samples });

test.each([
  [0, 0.398942],
  [1, 0.083315],
  [2, 0.008491],
  [3, 0.000382],
])("a standard normal passes %d by %d on average", (z, excess) => {
  expect(expectedExcess(z)).toBeCloseTo(excess, 5);
});

test("a tie between two answers is worth more than one among scattered answers, or a clear lead", () => {
  expect(valueOfInformation(voteState(8, 8), 4)).toBeGreaterThan(5 * valueOfInformation(voteState(2, 2, 16), 4));
  expect(valueOfInformation(voteState(8, 8), 4)).toBeGreaterThan(100 * valueOfInformation(voteState(14, 2), 4));
});

test("the effort sets how many agreeing samples end a vote", () => {
  const needed = (effort) => samplesNeeded(voteState(0, 0), priceOf(effort), 64);
  expect([0, 0.25, 0.5, 0.75, 1].map(needed)).toEqual([1, 2, 3, 4, 4]);
});

test("nothing pays that could not overturn the lead, and all that pays also does so at a lower price", () => {
  const efforts = fc.double({ min: 0, max: 1, noNaN: true });
  holds(
    fc.property(fc.nat(30), fc.nat(30), fc.nat(30), fc.nat(40), efforts, (runnerUp, lead, rest, left, effort) => {
      const state = voteState(runnerUp + lead, runnerUp, 2 * runnerUp + lead + rest);
      const price = priceOf(effort);
      expect(samplesNeeded(state, price, left)).toBeLessThanOrEqual(left);
      if (!isWorthSampling(state, price, left)) return;
      expect(left).toBeGreaterThanOrEqual(Math.max(1, lead));
      expect([isWorthSampling(state, price / 2, left), isWorthSampling(state, price, left, 1)]).toEqual([true, true]);
    }),
    500,
  );
});
