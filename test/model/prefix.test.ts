import { existsSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { solve } from "../../src/index.js";
import { openEngine, openTinyEngine, tinyModel, useEmptyCache } from "../support/real-engine.js";

// The tiny model spends one token on each of these characters.
const SYSTEM = "xyz".repeat(100);
const FREE = { answerType: "free", maxTokens: 12, seed: 1 };

test("a prefix that questions share is reported, and is not decoded again", async () => {
  const { model, stats } = await openTinyEngine();
  const ask = (question, system) => solve(question, { ...FREE, model, system, strategy: "single" });
  expect((await ask("Who?", SYSTEM)).usage.cachedTokens).toBe(0);

  const before = await stats();
  const { promptTokens, cachedTokens, generatedTokens } = (await ask("Why not?", SYSTEM)).usage;
  expect(cachedTokens).toBeGreaterThanOrEqual(SYSTEM.length);
  expect(cachedTokens).toBeLessThan(promptTokens);
  // The last sampled token is never decoded.
  expect((await stats()).decodedTokens - before.decodedTokens).toBe(promptTokens - cachedTokens + generatedTokens - 1);

  expect((await ask("Who?", "Be brief.")).usage.cachedTokens).toBeLessThan(10);
});

test("the prompt is decoded and billed once for many samples", async () => {
  const { model, stats } = await openTinyEngine();
  const { usage, candidates } = await solve("Who?", { ...FREE, model, system: SYSTEM, strategy: "cons@16" });
  expect(new Set(candidates.map(({ text }) => text)).size).toBeGreaterThan(8);
  expect(usage.promptTokens).toBeGreaterThan(SYSTEM.length);
  expect(usage.promptTokens).toBeLessThan(2 * SYSTEM.length);
  expect((await stats()).decodedTokens).toBeLessThanOrEqual(usage.promptTokens + usage.generatedTokens - 16);
});

test("samples whose tokens are identical are decoded once", async () => {
  const { model, stats } = await openTinyEngine();
  const { usage, candidates } = await solve("Who?", { ...FREE, model, strategy: "cons@16", temperature: 0 });
  expect(usage.generatedTokens).toBe(16 * candidates[0].tokens);
  expect((await stats()).decodedTokens).toBe(usage.promptTokens + candidates[0].tokens - 1);
});

test("worked examples go to disk, and nothing that follows a user's text does", async () => {
  const folder = await useEmptyCache();
  const { model } = await openTinyEngine();
  const options = { model, strategy: "single", answerType: "number", examples: true, maxTokens: 4 };
  await solve("1 + 1?", { ...options, system: "A secret." });
  await solve("1 + 1?", { ...options, examples: false });
  const earlier = ["user", "assistant"].map((role) => ({ role, content: "A secret." }));
  await solve([...earlier, { role: "user", content: "1 + 1?" }], options);
  expect(existsSync(folder)).toBe(false);

  for (const question of ["1 + 1?", "2 + 2?"]) await solve(question, options);
  expect(readdirSync(folder)).toHaveLength(1);
});

test("a new engine reads the examples for a question that starts alone, and not for several", async () => {
  await useEmptyCache();
  const path = await tinyModel();
  const cachedFor = async (questions) => {
    const { model } = await openEngine(path, { device: "cpu", threads: 1 });
    const options = { model, strategy: "single", answerType: "number", examples: true, maxTokens: 4 };
    const results = await Promise.all(questions.map((question) => solve(question, options)));
    return Math.min(...results.map(({ usage }) => usage.cachedTokens));
  };
  expect(await cachedFor(["1 + 1?"])).toBe(0);
  const alone = await cachedFor(["2 + 2?"]);
  expect(alone).toBeGreaterThan(300);
  expect(await cachedFor(["3 + 3?", "4 + 4?"])).toBeLessThan(alone);
});
