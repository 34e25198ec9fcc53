import { setImmediate } from "node:timers/promises";
import { expect, it, vi } from "vitest";
import { Slots } from "./slots.js";

it("runs no more jobs at once than it has slots, whether they succeed or fail", async () => {
  const slots = new Slots(2);
  const together: number[] = [];
  let running = 0;
  const job = async (): Promise<void> => {
    together.push(++running);
    await setImmediate();
    running--;
    if (together.length % 2) throw new Error("failed");
  };
  await Promise.allSettled(Array.from({ length: 9 }, () => slots.run(job)));
  expect([together.length, Math.max(...together)]).toEqual([9, 2]);
});

it("lets a waiting job leave without losing a slot", async () => {
  const [slots, controller, job] = [new Slots(1), new AbortController(), vi.fn()];
  const first = slots.run(() => setImmediate());
  const waiting = slots.run(job, controller.signal);
  controller.abort(new Error("enough"));
  await expect(waiting).rejects.toThrow("enough");
  await first;
  expect(await slots.run(async () => "next")).toBe("next");
  expect(job).not.toHaveBeenCalled();
});
