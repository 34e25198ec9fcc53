import fc from "fast-check";
import { expect, it } from "vitest";
import { holds } from "../../../../test/support/seeded.js";
import { Address } from "./address.js";
import { reasonIn, retryAfterSeconds, scrubber } from "./failure.js";
import { RequestQueue } from "./request-queue.js";

it.each([
  [{ "retry-after": "3" }, 3],
  [{ "retry-after": "0.5" }, 0.5],
  [{ "retry-after": "3", "retry-after-ms": "250" }, 0.25],
  [{ "retry-after": "Thu, 01 Jan 1970 00:01:00 GMT" }, 50],
  [{ "retry-after": "Thu, 01 Jan 1970 00:00:01 GMT" }, 0],
  [{ "retry-after": "-1" }, undefined],
  [{ "retry-after": "soon" }, undefined],
  [{}, undefined],
])("reads the wait in %j", (headers, seconds) => {
  expect(retryAfterSeconds(headers, 10_000)).toBe(seconds);
});

it("finds the words of a provider inside a router's error", () => {
  const raw = JSON.stringify({ error: { message: "prompt is too long" } });
  const error = { message: "Provider returned error", metadata: { raw } };
  expect(reasonIn(JSON.stringify({ error }))).toBe("prompt is too long");
});

it.each(["", "/v1", "/beta"])("finds a prefill route from a URL that ends in %j", (path) => {
  expect(new Address(`http://localhost${path}`).root("/beta/chat/completions")).toBe("/beta/chat/completions");
});

it.each([
  ['{"error":{"message":"no"}}', "no"],
  ['{"error":"no"}', "no"],
  ['{"object":"error","message":"no"}', "no"],
  ['{"detail":"no"}', "no"],
  [" no\n", "no"],
  ["<!DOCTYPE html><title>502</title>", "a web page"],
])("finds the reason in %s", (body, reason) => {
  expect(reasonIn(body)).toBe(reason);
});

it("hides any key, whatever characters it has", () => {
  const key = fc.stringMatching(/^[!-~]{10,30}$/);
  holds(
    fc.property(key, (secret) => {
      const scrub = scrubber([secret]);
      for (const spelled of [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)]) {
        expect(scrub(`é ${spelled} é`)).toBe("é [hidden] é");
      }
    }),
  );
  expect(scrubber(["x"])("x exceeds max")).toBe("[hidden] exceeds max");
});

it("lets no more than its bound run at once, and in the end all who did not withdraw", async () => {
  const steps = fc.array(fc.constantFrom("usual", "urgent", "withdraw", "leave"), { maxLength: 40 });
  const property = fc.asyncProperty(fc.integer({ min: 1, max: 3 }), steps, async (most, actions) => {
    const queue = new RequestQueue(most);
    const waiting = new Map<() => void, string>();
    let running = 0;
    const leave = async () => {
      running--;
      queue.leave();
      await Promise.resolve();
    };
    for (const action of actions) {
      const [oldest] = waiting.keys();
      const start = () => {
        expect(waiting.delete(start)).toBe(true);
        expect(++running).toBeLessThanOrEqual(most);
        if (action === "usual") expect([...waiting.values()]).not.toContain("urgent");
      };
      if (action === "leave") await (running > 0 && leave());
      else if (action !== "withdraw") queue.enter(start, waiting.set(start, action) && action === "urgent" ? 0 : 1);
      else if (oldest && waiting.delete(oldest)) queue.withdraw(oldest);
    }
    while (running > 0) await leave();
    expect(waiting.size).toBe(0);
  });
  await holds(property);
});
