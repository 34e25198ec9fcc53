import { expect, test } from "vitest";
import { solve } from "../../src/index.js";
import { COUNT, counted, countOn } from "../support/counting.js";
import { PATIENTLY } from "../support/processes.js";
import { openSmallEngine, openTinyEngine } from "../support/real-engine.js";

const CONS_300 = { strategy: "cons@300", answerType: "free", seed: 3 };

test.each([undefined, 512, 256])("cons@300 finishes every sample with cacheTokens %s", async (cacheTokens) => {
  const { model, stats, openBranches } = await openTinyEngine({ cacheTokens });
  const { candidates, usage } = await solve("Who?", { ...CONS_300, model, maxTokens: 30 });

  expect(candidates).toHaveLength(300);
  expect(candidates.filter(({ status, tokens }) => status !== "finished" && tokens !== 30)).toEqual([]);
  expect(usage.generatedTokens).toBeGreaterThan(10 * (cacheTokens ?? 512));
  expect(usage.generatedTokens).toBe((await stats()).sampledTokens);
  await expect.poll(openBranches, PATIENTLY).toBe(0);
});

test("branches that are evicted and recomputed go on where they were", async ({ skip }) => {
  const { model, stats } = await openSmallEngine(skip, { cacheTokens: 256 });
  const firsts = [11, 21, 31, 41, 51, 61];
  const strategy = countOn(firsts, 12);
  const { text } = await solve(COUNT, { model, strategy, answerType: "free", temperature: 0 });
  expect((await stats()).evictions).toBeGreaterThan(0);
  expect(text).toBe(counted(firsts, 12));
});

test("cons@300 votes for the right answer in a cache of 256 tokens", async ({ skip }) => {
  const { model } = await openSmallEngine(skip, { cacheTokens: 256 });
  const extract = (reply) => /capital of France is (\w+)/.exec(reply)?.[1];
  const result = await solve("What is the capital of France?", { ...CONS_300, model, extract, maxTokens: 10 });
  expect(result.candidates).toHaveLength(300);
  expect(result.answer).toBe("Paris");
});
