import fc from "fast-check";
import { expect, test } from "vitest";
import { holds } from "../../../test/support/seeded.js";
import { answerReserve, Ledger } from "./ledger.js";

test("grants never promise more than the cap, and only an answer may touch the allowance", () => {
  const requests = fc.array(
    fc.record({ wanted: fc.nat(40), forAnswer: fc.boolean(), used: fc.nat(40), ends: fc.boolean() }),
  );
  holds(
    fc.property(fc.nat(120), fc.nat(20), requests, (cap, allowance, script) => {
      const ledger = new Ledger(cap, allowance);
      const open = [];
      let spent = 0;
      for (const { wanted, forAnswer, used, ends } of script) {
        const promised = open.reduce((sum, grant) => sum + grant, 0);
        const room = Math.max(0, cap - spent - promised - (forAnswer ? 0 : allowance));
        const grant = ledger.grant(wanted, forAnswer);
        // Waiting with nothing to wait for would hang the run.
        expect(grant).toBe(wanted <= room ? wanted : promised > 0 ? "wait" : room);
        if (grant !== "wait") open.push(grant);
        if (ends && open.length > 0) {
          const granted = open.shift();
          const made = Math.min(used, granted);
          for (let token = 0; token < made; token++) ledger.charge();
          ledger.refund(granted - made);
          spent += made;
        }
        expect(ledger.spent).toBe(spent);
        expect(spent).toBeLessThanOrEqual(cap);
      }
    }),
    300,
  );
});

test("without a cap nothing waits", () => {
  const ledger = new Ledger(Infinity, 16);
  expect([ledger.grant(1e9, false), ledger.grant(1e9, false)]).toEqual([1e9, 1e9]);
});

test.each([
  [1000, 16],
  [Infinity, 16],
  [22, 5],
  [3, 0],
])("a limit of %d keeps %i tokens for a 16-token answer", (limit, kept) => {
  expect(answerReserve(limit, 16)).toBe(kept);
});
