import { expect, test } from "vitest";
import { solve } from "../../src/index.js";
import { PATIENTLY } from "../support/processes.js";
import { openSmallEngine, openTinyEngine } from "../support/real-engine.js";

const FREE = { answerType: "free", strategy: "cons@4", maxTokens: 50, seed: 1 };
const REASON = new Error("No longer wanted");

function abortAfter(tokens) {
  const controller = new AbortController();
  const onEvent = (event) => event.type === "token" && event.generatedTokens === tokens && controller.abort(REASON);
  return { signal: controller.signal, onEvent };
}

test("an abort stops the sampling and frees the branches, and the engine goes on", async () => {
  const { model, current, stats, openBranches } = await openTinyEngine();
  const { pid } = current().engine;
  await expect(solve("Who?", { ...FREE, model, ...abortAfter(20) })).rejects.toBe(REASON);
  await expect.poll(openBranches, PATIENTLY).toBe(0);
  // The step that was under way had sampled for every branch.
  expect((await stats()).sampledTokens).toBeLessThan(20 + 4);

  expect((await solve("Who?", { ...FREE, model })).candidates).toHaveLength(4);
  expect(current().engine.pid).toBe(pid);
});

test("an abort leaves the other questions alone", async () => {
  const { model } = await openTinyEngine();
  const [aborted, other] = await Promise.allSettled([
    solve("Who?", { ...FREE, model, ...abortAfter(20) }),
    solve("Why?", { ...FREE, model }),
  ]);
  expect(aborted.reason).toBe(REASON);
  expect(other.value.candidates).toHaveLength(4);
  expect(other.value.usage.generatedTokens).toBeGreaterThan(50);
});

test("an abort leaves the rest of a long prompt unread", async ({ skip }) => {
  const { model, stats, openBranches } = await openSmallEngine(skip);
  const controller = new AbortController();
  const asked = solve("word ".repeat(3500), { ...FREE, model, signal: controller.signal });
  await expect.poll(async () => (await stats()).decodedTokens, PATIENTLY).toBeGreaterThan(0);
  controller.abort(REASON);

  await expect(asked).rejects.toBe(REASON);
  await expect.poll(openBranches, PATIENTLY).toBe(0);
  const { decodedTokens, sampledTokens } = await stats();
  expect(decodedTokens).toBeLessThan(1750);
  expect(sampledTokens).toBe(0);
});
