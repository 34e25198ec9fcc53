import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { compare, ROUND } from "../bench/support/peers/summary.js";
import { filesIn } from "./support/docs/blocks.js";
import { ROOT } from "./support/processes.js";

const result = (correct: boolean, seconds: number) => ({ correct, seconds, idleCpuSeconds: 0 });
const rounds = Array.from({ length: 40 }, (_, n) => ({
  batch: String(n),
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
  // Forty ties do not prove that there is no difference.
  expect(lead).toEqual({ value: 0, low: expect.closeTo(-0.088, 2), high: expect.closeTo(0.088, 2) });
  expect(time).toEqual({ value: 0.25, low: 0.25, high: 0.25 });
});

test("stored rounds keep their own timings, so a resumed run's interval has its width", () => {
  const stored = rounds.map(({ batch, results }, n) =>
    ROUND.parse({ id: batch, batch, settings: {}, results: { ...results, ours: result(true, n % 2 ? 1 : 50) } }),
  );
  const { timings, rows } = compare(stored, ["ours", "fast"], ["fast"]);
  expect(timings).toBe(40);
  expect(rows[0].time.high - rows[0].time.low).toBeGreaterThan(0.1);
});

const usingSource = filesIn("bench", /\.js$/).filter((file) =>
  readFileSync(join(ROOT, file), "utf8").includes("/dist/"),
);

// Most benchmarks cannot run in CI, and nothing checks their types, so a move in src would break them unseen.
test.each(usingSource)("what %s takes from the source is there", async (file) => {
  const imports = readFileSync(join(ROOT, file), "utf8").matchAll(/import \{([^}]+)\} from "([./]+)\/dist\/(.+)"/g);
  for (const [, names, up, path] of imports) {
    const exported = Object.keys(await import(join(ROOT, dirname(file), up, "src", path)));
    expect(exported).toEqual(expect.arrayContaining(names.match(/\w+/g)));
  }
});
