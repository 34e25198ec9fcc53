import { expect, test } from "vitest";
import { solve } from "../../src/index.js";
import { PATIENTLY } from "../support/processes.js";
import { openSmallEngine, openTinyEngine } from "../support/real-engine.js";

test("questions asked at once share batches and each gets its own answer", async ({ skip }) => {
  const { model, stats } = await openSmallEngine(skip);
  const capitals = { France: "Paris", Japan: "Tokyo", Italy: "Rome", Germany: "Berlin" };
  const ask = (country) =>
    solve(`What is the capital of ${country}?`, { model, strategy: "greedy", answerType: "free", maxTokens: 12 });
  const results = await Promise.all(Object.keys(capitals).map(ask));

  expect(results.map(({ text }) => text)).toEqual(Object.values(capitals).map((city) => expect.stringContaining(city)));
  const { steps, sampledTokens } = await stats();
  expect(results.reduce((sum, { usage }) => sum + usage.generatedTokens, 0)).toBe(sampledTokens);
  expect(steps).toBeLessThan(sampledTokens * 0.75);
});

test("a small question does not wait for a large one that came first", async () => {
  const { model } = await openTinyEngine();
  const options = { model, answerType: "free", seed: 1 };
  let largeTokens = 0;
  const onEvent = (event) => {
    if (event.type === "token") largeTokens = event.generatedTokens;
  };
  const large = solve("Large", { ...options, strategy: "cons@300", maxTokens: 60, onEvent });
  await expect.poll(() => largeTokens, { ...PATIENTLY, interval: 1 }).toBeGreaterThan(0);

  const atStart = largeTokens;
  await solve("Small", { ...options, strategy: "single", maxTokens: 4 });
  const meanwhile = largeTokens - atStart;
  expect(meanwhile).toBeLessThan(((await large).usage.generatedTokens - atStart) / 2);
});
