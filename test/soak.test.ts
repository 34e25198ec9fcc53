import { expect, test } from "vitest";
import { soak } from "../bench/support/soak.js";

test("serve bears an upstream that fails one call in ten, and leaves no call open", { timeout: 180_000 }, async () => {
  const settings = { clients: 20, requests: 100, seed: 1, retryAfter: 0, stallSeconds: 2 };
  const { outcomes, examples, upstream, healthy } = await soak(settings);
  expect(Object.keys(upstream.faults).sort()).toEqual(["429", "500", "cut", "stall"]);
  expect(outcomes, JSON.stringify(examples)).toMatchObject({ wrong: 0, broken: 0 });
  expect(outcomes.right).toBeGreaterThanOrEqual(99);
  expect([upstream.open, healthy]).toEqual([0, true]);
});
