import { setImmediate as nextTurn } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { holds } from "../../../test/support/seeded.js";
import { CoreQueue } from "./core-queue.js";

test("steps share the cores or run alone, start in order, and all end, even after one fails", async () => {
  const steps = fc.array(fc.record({ threads: fc.integer({ min: 1, max: 6 }), turns: fc.nat(3), fails: fc.boolean() }));
  await holds(
    fc.asyncProperty(steps, async (asked) => {
      const queue = new CoreQueue(4);
      const running = new Set<(typeof asked)[number]>();
      const [started, crowded] = [[], []];
      await Promise.allSettled(
        asked.map((step) =>
          queue.run(step.threads, async () => {
            started.push(step);
            running.add(step);
            if (running.size > 1 && [...running].reduce((sum, { threads }) => sum + threads, 0) > 4) crowded.push(step);
            for (let turn = 0; turn < step.turns; turn++) await nextTurn();
            running.delete(step);
            if (step.fails) throw new Error("The engine died.");
          }),
        ),
      );
      expect([started, crowded]).toEqual([asked, []]);
    }),
  );
});

test("steps that fit run side by side", async () => {
  const queue = new CoreQueue(4);
  const order = [];
  const step = (name) => async () => {
    order.push(`${name} starts`);
    await nextTurn();
    order.push(`${name} ends`);
  };
  await Promise.all([queue.run(2, step("a")), queue.run(2, step("b"))]);
  expect(order).toEqual(["a starts", "b starts", "a ends", "b ends"]);
});
