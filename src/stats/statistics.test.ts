import fc from "fast-check";
import { expect, test } from "vitest";
import { holds } from "../../test/support/seeded.js";
import { tally } from "../answers/tally.js";
import { randomStream, shuffled } from "../support/random.js";
import { bootstrap, intervalOf, paired } from "./bootstrap.js";
import { auc, spreadBetween, voteCurve } from "./samples.js";
import { changeInterval } from "./score-interval.js";

test("an interval has the binomial's width, and covers the truth about 95 times in 100", () => {
  const random = randomStream(1);
  const intervals = Array.from({ length: 200 }, () =>
    intervalOf(
      bootstrap(
        Array.from({ length: 100 }, () => Number(random() < 0.3)),
        random,
      ),
    ),
  );
  const covered = intervals.filter(({ low, high }) => low <= 0.3 && high >= 0.3).length;
  expect(covered).toBeGreaterThanOrEqual(182);
  expect(intervals.reduce((sum, { low, high }) => sum + high - low, 0) / 200).toBeCloseTo(
    2 * 1.96 * Math.sqrt(0.21 / 100),
    2,
  );
});

test("a pair leaves out the questions that either side failed", () => {
  expect(paired([1, Number.NaN, 0, 1], [0, 1, Number.NaN, 1])).toEqual([1, 0]);
});

test("AUC counts ties as half, and needs a right and a wrong sample", () => {
  expect([auc([3, 2, 2, 1], [1, 1, 0, 0]), auc([1, 2], [1, 0]), auc([1, 2], [1, 1])]).toEqual([0.875, 0, null]);
});

test("the vote curve is the tally of every prefix", () => {
  holds(
    fc.property(fc.array(fc.constantFrom("1", "2", "3", null)), (answers) => {
      const winners = answers.map((_, last) =>
        Number(
          tally(
            answers.slice(0, last + 1).map((answer) => ({ answer })),
            String,
          )[0]?.answer ?? 0,
        ),
      );
      expect(voteCurve(answers.map((key) => ({ key, mark: Number(key) })))).toEqual(winners);
    }),
  );
  expect(spreadBetween([0, 0.4, 1], 2.5)).toBeCloseTo(0.7, 12);
});

test("a shuffle gives every order equally often", () => {
  const random = randomStream(2);
  const counts = {};
  for (let draw = 0; draw < 60_000; draw++) {
    const order = shuffled([1, 2, 3], random).join("");
    counts[order] = (counts[order] ?? 0) + 1;
  }
  expect(Object.values(counts).map((count) => Math.abs(count - 10_000) < 400)).toEqual(Array(6).fill(true));
});

test("with 20 questions, an interval for a change covers the truth even where changes are rare", () => {
  const random = randomStream(3);
  for (const [gain, loss] of [
    [0.03, 0],
    [0.02, 0.1],
    [0.2, 0.05],
  ]) {
    const draw = (chance) => (chance < gain ? 1 : chance < gain + loss ? -1 : 0);
    const intervals = Array.from({ length: 100 }, () => {
      const changes = Array.from({ length: 20 }, () => draw(random()));
      return intervalOf(bootstrap(changes, random, "change"));
    });
    expect(intervals.filter(({ low, high }) => low <= gain - loss && high >= gain - loss).length).toBeGreaterThan(92);
  }
});

test("a score interval ends at zero just where McNemar's test does", () => {
  // (b - c) / sqrt(b + c) is 1.96 when b + c is 16.
  const gap = 1.959964 * 4;
  expect(changeInterval((16 + gap) / 100, (16 - gap) / 100, 50).low).toBeCloseTo(0, 9);
});

test("means over shuffles that differ a little are not taken to differ by a whole question", () => {
  const highOf = (quantity) => intervalOf(bootstrap([0.1, ...Array(29).fill(0)], randomStream(4), quantity)).high;
  expect([highOf("mean-change"), highOf("change")]).toEqual([expect.closeTo(0.0167, 3), expect.closeTo(0.119, 2)]);
});
