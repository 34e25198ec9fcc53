import { expect, test } from "vitest";
import { solve } from "../../src/index.js";
import { resolveModel } from "../../src/models/embedded/files/resolve.js";
import { openEngine, requireSmallModel, SMALL_MODEL, useEmptyCache } from "../support/real-engine.js";

const QUESTION = "A baker sells 14 loaves at $3 each and spends $17 on flour. What is the profit?";

// Candidates carry their mean logprob, so equal candidates mean equal logits and not only equal draws.
test("a seeded call repeats exactly, whatever the cache holds", async ({ skip }) => {
  await requireSmallModel(skip);
  const { path } = await resolveModel(SMALL_MODEL);
  await useEmptyCache();
  const open = async () => (await openEngine(path, { device: "cpu", cacheTokens: 4096 })).model;
  const model = await open();
  const ask = (question, options = {}) =>
    solve(question, { model, strategy: "cons@3", maxTokens: 32, seed: 7, ...options });

  const cold = await ask(QUESTION);
  expect(cold.usage.cachedTokens).toBe(0);

  const warm = await ask(QUESTION);
  expect(warm.usage.cachedTokens).toBeGreaterThan(0);
  expect(warm.candidates).toEqual(cold.candidates);

  const fromDisk = await ask(QUESTION, { model: await open() });
  expect(fromDisk.usage.cachedTokens).toBeGreaterThan(150);
  expect(fromDisk.candidates).toEqual(cold.candidates);

  await ask("Tom has 3 bags of 5 apples. How many apples has he?");
  expect((await ask(QUESTION)).candidates).toEqual(cold.candidates);

  await Promise.all([
    ask("Name a colour.", { answerType: "free", maxTokens: 8 }),
    ask("Name a river.", { answerType: "free", maxTokens: 8, system: "You are a geographer." }),
  ]);
  expect((await ask(QUESTION)).candidates).toEqual(cold.candidates);

  expect((await ask(QUESTION, { seed: 8 })).candidates).not.toEqual(cold.candidates);
});
