import { expect, test } from "vitest";
import { compare } from "../bench/support/peers/summary.js";

const result = (correct: boolean, seconds: number) => ({ correct, seconds, idleCpuSeconds: 0 });
const rounds = Array.from({ length: 40 }, (_, n) => ({
  results: {
    ours: result(n % 2 === 0, 1 + n),
    slow: result(true, 8 * (1 + n)),
    fast: result(n % 2 === 0, 4 * (1 + n)),
    early: result(false, 0.5),
  },
}));
const { best, rows } = compare(rounds, ["ours", "slow", "fast", "early"], ["slow", "fast"]);

test("the peers' benchmark measures from the fastest full vote", () => {
  expect(best).toBe("fast");
  expect(rows[0].leadOverVotes.value).toBe(-0.25);
});

test("its intervals are paired, so what two contenders share on a question adds no width", () => {
  const [{ accuracy, lead, time }] = rows;
  expect(accuracy.high - accuracy.low).toBeGreaterThan(0.2);
  expect(lead).toEqual({ value: 0, low: 0, high: 0 });
  expect(time).toEqual({ value: 0.25, low: 0.25, high: 0.25 });
});
