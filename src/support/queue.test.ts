import { getEventListeners } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import fc from "fast-check";
import { expect, it, vi } from "vitest";
import { holds } from "../../test/support/seeded.js";
import { Queue } from "./queue.js";

it("starts the same jobs as a sorted list would, whichever arrive, end, fail or are aborted", async () => {
  const moves = fc.array(fc.tuple(fc.constantFrom("add", "add", "end", "fail", "abort"), fc.nat()), { size: "medium" });
  await holds(
    fc.asyncProperty(fc.integer({ min: 1, max: 3 }), moves, async (limit, all) => {
      const queue = new Queue(limit);
      const controllers: AbortController[] = [];
      const [started, outcomes] = [new Map<number, (fails: boolean) => void>(), new Map<number, string>()];
      const expected = { running: [] as number[], outcomes: new Map<number, string>() };
      let waiting: { id: number; rank: number }[] = [];
      for (const [move, pick] of all) {
        if (move === "add") {
          const [controller, id, rank] = [new AbortController(), controllers.length, pick % 3];
          controllers.push(controller);
          const job = () =>
            new Promise<string>((end, fail) => started.set(id, (fails) => (fails ? fail("fail") : end("end"))));
          const record = (outcome: string) => outcomes.set(id, outcome);
          queue.run(job, controller.signal, rank).then(record, record);
          waiting = [...waiting, { id, rank }].sort((a, b) => a.rank - b.rank);
        } else if (move === "abort") {
          const aborted = pick % controllers.length;
          controllers[aborted]?.abort("abort");
          if (waiting.some(({ id }) => id === aborted)) expected.outcomes.set(aborted, "abort");
          waiting = waiting.filter(({ id }) => id !== aborted);
        } else {
          for (const id of expected.running.splice(pick % expected.running.length, 1)) {
            started.get(id)?.(move === "fail");
            started.delete(id);
            expected.outcomes.set(id, move);
          }
        }
        expected.running.push(...waiting.splice(0, limit - expected.running.length).map(({ id }) => id));
        await nextTurn();
        expect({ running: [...started.keys()], outcomes }).toEqual(expected);
        expect([queue.running, queue.waiting]).toEqual([started.size, waiting.length]);
        expect(controllers.flatMap(({ signal }) => getEventListeners(signal, "abort"))).toHaveLength(waiting.length);
      }
    }),
    50,
  );
});

it("frees the slot of a job that throws before it returns a promise", async () => {
  const queue = new Queue(1);
  await expect(queue.run(() => JSON.parse("{"))).rejects.toThrow(SyntaxError);
  expect(await queue.run(async () => "next")).toBe("next");
});

it("does not start a job that is withdrawn just after the one before it left", async () => {
  const [queue, second] = [new Queue(1), vi.fn()];
  queue.enter(() => {});
  queue.enter(second);
  queue.leave();
  queue.withdraw(second);
  await nextTurn();
  expect(second).not.toHaveBeenCalled();
});

it("asks a limit function again when told to", () => {
  let paused = true;
  const [queue, job] = [new Queue(() => !paused), vi.fn()];
  queue.enter(job);
  expect(job).not.toHaveBeenCalled();
  paused = false;
  queue.admit();
  expect(job).toHaveBeenCalledOnce();
});
