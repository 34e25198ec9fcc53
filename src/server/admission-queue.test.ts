import { setImmediate as nextTurn } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { holds } from "../../test/support/seeded.js";
import { AdmissionQueue } from "./admission-queue.js";

test("whoever comes, ends or leaves, the queue keeps its bounds and its order, and loses no place", async () => {
  const moves = fc.array(fc.tuple(fc.constantFrom("come", "come", "end", "leave"), fc.nat()), { size: "medium" });
  await holds(
    fc.asyncProperty(fc.integer({ min: 1, max: 3 }), fc.nat(3), moves, async (places, length, all) => {
      const queue = new AdmissionQueue(places, length);
      const clients: AbortController[] = [];
      const settled: Promise<unknown>[] = [];
      const admitted: number[] = [];
      const atWork: (() => void)[] = [];
      for (const [move, which] of all) {
        if (move === "end") atWork.splice(which % (atWork.length || 1), 1)[0]?.();
        if (move === "leave") clients[which % clients.length]?.abort();
        if (move === "come") {
          const client = new AbortController();
          const number = clients.push(client);
          const work = () => new Promise<void>((end) => admitted.push(number) && atWork.push(end));
          settled.push(queue.run(work, client.signal).catch(() => {}));
        }
        await nextTurn();
        expect(queue.running).toBe(atWork.length);
        expect(queue.running).toBeLessThanOrEqual(places);
        expect(queue.waiting).toBeLessThanOrEqual(queue.running < places ? 0 : length);
      }
      for (; atWork.length > 0; await nextTurn()) atWork.pop()?.();
      await Promise.all(settled);
      expect([queue.running, queue.waiting, admitted]).toEqual([0, 0, admitted.toSorted((a, b) => a - b)]);
    }),
  );
});
