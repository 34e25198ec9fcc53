import fc from "fast-check";
import { expect, test } from "vitest";
import { holds } from "../../../test/support/seeded.js";
import { InputError } from "../../support/errors.js";
import { subsetOf } from "./subset.js";
import { expandSweep, planSweep } from "./sweep.js";

test.each([
  ["Cons@1..16", "Cons@1 Cons@2 Cons@4 Cons@8 Cons@16"],
  ["think@3..12:keep=0.25,g=0.4", "think@4:keep=0.25,g=0.4 think@8:keep=0.25,g=0.4"],
  ["budget@0, 64..128,100", "budget@0 budget@64 budget@128 budget@100"],
  ["single", "single"],
])("%s sweeps %s", (typed, specs) => {
  expect(expandSweep(typed).join(" ")).toBe(specs);
});

test("a sweep skips the sizes that its options rule out, but not a slip", () => {
  const { configs, notes } = planSweep(["short@1..4:m=2"]);
  expect(configs.filter(({ shown }) => shown).map(({ n }) => n)).toEqual([2, 4]);
  expect(notes).toEqual([expect.stringContaining("short@1:m=2 was skipped")]);
  for (const slip of ["cons@0,4", "cons@9..15", "cons@16..1", "cons@1..4:kep=1"])
    expect(() => planSweep([slip])).toThrow(InputError);
});

test("the baseline is found whatever its spelling, and is run unseen if it was not listed", () => {
  expect(planSweep(["greedy", "CONS@8"], "cons")).toMatchObject({ baseline: "CONS@8", configs: { length: 2 } });
  expect(planSweep(["cons@4"]).configs[1]).toMatchObject({ strategy: "single", shown: false });
  expect(planSweep(["greedy", "direct"]).baseline).toBe("greedy");
});

test("any text is a sweep or a one-line input error", () => {
  const parts = fc.constantFrom("cons", "budget", "@", "..", ",", ":", "1", "16", "99999999999", "m=2", " ", "-", "\n");
  holds(
    fc.property(fc.array(parts, { maxLength: 8 }), (typed) => {
      try {
        expect(planSweep([typed.join("")]).configs.length).toBeGreaterThan(0);
      } catch (error) {
        expect(error).toBeInstanceOf(InputError);
      }
    }),
    400,
  );
});

test("shards split a subset evenly, and a higher limit only adds questions to each", () => {
  const items = Array.from({ length: 40 }, (_, id) => ({ id: String(id) }));
  holds(
    fc.property(fc.nat(), fc.integer({ min: 1, max: 39 }), fc.integer({ min: 1, max: 5 }), (seed, limit, of) => {
      const shards = Array.from({ length: of }, (_, index) => ({ index: index + 1, of }));
      const parts = shards.map((shard) => subsetOf(items, { seed, limit, shard }));
      expect(parts.flat().sort((a, b) => a.id - b.id)).toEqual(subsetOf(items, { seed, limit }));
      expect(parts[0].length - parts.at(-1).length).toBeLessThanOrEqual(1);
      for (const [index, shard] of shards.entries())
        expect(subsetOf(items, { seed, limit: limit + 1, shard })).toEqual(expect.arrayContaining(parts[index]));
    }),
    30,
  );
});
