import { setImmediate as nextTurn } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { holds } from "../../../test/support/seeded.js";
import { SampleQueue } from "./concurrency.js";

test("runs fill a batch and no more, the earliest question first, and one that fails frees its place", async () => {
  const runs = fc.array(fc.record({ width: fc.integer({ min: 1, max: 40 }), fails: fc.boolean() }), { maxLength: 12 });
  await holds(
    fc.asyncProperty(runs, async (all) => {
      const queue = new SampleQueue();
      const running = new Set();
      const entered = [];
      const hasRoom = () => running.size < 2 || [...running].reduce((sum, { width }) => sum + width, 0) < 24;
      const passes = all.map((run, index) =>
        queue.run(all.length - index, run.width, async () => {
          expect(hasRoom()).toBe(true);
          running.add(run);
          entered.push(index);
          await nextTurn();
          running.delete(run);
          if (run.fails) throw new Error("It failed.");
        }),
      );
      const settled = Promise.allSettled(passes);
      await Promise.resolve();
      const atOnce = entered.length;
      expect(atOnce === all.length || !hasRoom()).toBe(true);
      const reasons = (await settled).map(({ reason }) => reason?.message);
      expect(reasons).toEqual(all.map(({ fails }) => (fails ? "It failed." : undefined)));
      expect(entered.slice(atOnce)).toEqual([...all.keys()].slice(atOnce).reverse());
    }),
  );
});
