import { expect, test } from "vitest";
import { solve } from "../../src/index.js";
import { PATIENTLY } from "../support/processes.js";
import { openTinyEngine } from "../support/real-engine.js";

async function dropTheRest(run) {
  const root = run.open();
  for (const maxTokens of [5, 30, 30]) root.fork().extend({ maxTokens });
  const first = await run.next();
  return { answer: null, text: first.text };
}

test.each([
  ["a vote", { strategy: "cons@8", answerType: "free" }],
  ["forced answers", { strategy: "cons@4", answerType: "number" }],
  ["a total cap", { strategy: "cons@8", answerType: "number", maxTotalTokens: 100 }],
  ["branches that are dropped while running", { strategy: dropTheRest, answerType: "free" }],
])("generatedTokens is what the engine sampled, with %s", async (_, options) => {
  const { model, stats, openBranches } = await openTinyEngine();
  const { usage } = await solve("What is 6 times 7?", { model, examples: false, maxTokens: 40, seed: 1, ...options });
  await expect.poll(openBranches, PATIENTLY).toBe(0);
  expect(usage.generatedTokens).toBeGreaterThan(0);
  expect(usage.generatedTokens).toBe((await stats()).sampledTokens);
});
