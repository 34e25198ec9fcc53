import { expect, test } from "vitest";
import { solve } from "../../src/index.js";
import { STRATEGIES } from "../../src/strategies/registry.js";
import { evaluated, poolLines } from "../support/evaluations.js";
import { prefixCounter } from "../support/prefixes.js";
import { openEngine, openSmallEngine } from "../support/real-engine.js";
import { writeTinyArchitecture } from "../support/tiny-architectures.js";
import { temporaryFolder } from "../support/tiny-files.js";
import { TINY_CHAT_TEMPLATE } from "../support/tiny-tokeniser.js";

const SPECS = [
  ...["cascade", "auto@6", "auto@4:budget=8"],
  ...["direct", "single", "greedy", "no-think", "cons@3", "cons@3:budget=8", "adaptive@6", "think@4:prefix=10"],
  ...["self-certainty@4:prefix=10", "short@4", "short@4:m=1", "long@4", "deepconf@6:warmup=3,window=4"],
  ...["deepconf@3:mode=offline", "universal@3", "budget@0", "budget@1", "budget@60:min=40"],
  ...["best-of@2", "weighted@2", "beam@4:width=2", "dvts@4:width=2", "particle@3"],
  ...["rci", "self-refine@1", "cove:checks=2", "reflexion", "critic@1:tool=search", "rarr:queries=1"],
];

const STAGES = [
  { strategy: "greedy", accept: { probability: 1 } },
  { strategy: "cons@2", accept: { agreement: 1, earlier: 1 } },
  { strategy: "cons@4" },
];

const search = () => ["Six times seven is 42."];
const verifier = ({ steps }) => steps.map((step) => (step.includes("42") ? 0.9 : 0.3));

test("every strategy is among those run here", () => {
  const names = new Set(SPECS.map((spec) => spec.split(/[@:]/)[0]));
  expect(STRATEGIES.filter(({ name, mark }) => !mark && !names.has(name))).toEqual([]);
});

test("each strategy answers, is billed for exactly what the engine sampled, and leaves no branch", async ({ skip }) => {
  const { model, stats, openBranches } = await openSmallEngine(skip);
  for (const strategy of SPECS) {
    const before = await stats();
    const { answer, usage } = await solve("What is 6 times 7?", {
      model,
      strategy,
      verifier,
      search,
      policy: strategy === "cascade" ? { version: 3, stages: STAGES } : undefined,
      maxTokens: 96,
      seed: 1,
    });
    expect(answer, strategy).toMatch(/\d/);
    expect(usage.generatedTokens, strategy).toBe((await stats()).sampledTokens - before.sampledTokens);
    await expect.poll(openBranches).toBe(0);
  }
});

test("a search forks the cache, and decodes no prefix twice", async ({ skip }) => {
  const { model, stats } = await openSmallEngine(skip);
  for (const strategy of ["particle@4:resample=multinomial", "beam@4"]) {
    const [before, counter, forks] = [await stats(), prefixCounter(), []];
    const onEvent = (event) => {
      counter.onEvent(event);
      if (event.type === "fork" && event.from > 0) forks.push(event);
    };
    const { usage } = await solve("What is 6 times 7?", { model, strategy, verifier, maxTokens: 64, seed: 1, onEvent });
    const decoded = (await stats()).decodedTokens - before.decodedTokens;
    expect(forks, strategy).not.toEqual([]);
    expect(decoded, strategy).toBeLessThanOrEqual(usage.promptTokens - usage.cachedTokens + counter.prefixes);
  }
});

test("a stored pool is read again for a verifier that scores tokens, and gets the same scores", async ({ skip }) => {
  const { model } = await openSmallEngine(skip);
  const rows = [{ question: "What is 6 times 7?", answer: "42" }];
  const scoresAfter = async (...verifiers) => {
    const out = await temporaryFolder();
    for (const verifier of verifiers)
      await evaluated(rows, { models: [model], strategies: ["cons@2"], maxTokens: 32, verifier }, out);
    const added = poolLines(out).flatMap(({ additions = [] }) => additions);
    return added.sort((a, b) => a.index - b.index).flatMap(({ ratings }) => ratings[0].steps);
  };
  const atOnce = await scoresAfter("self");
  expect(atOnce.length).toBeGreaterThanOrEqual(2);
  expect(await scoresAfter(undefined, "self")).toEqual(atOnce.map((score) => expect.closeTo(score, 1)));
});

test("a budget closes the thought that a real template opened, and the engine goes on after it", async () => {
  const template = `${TINY_CHAT_TEMPLATE}{{ "<think>\\n" }}`;
  const { model } = await openEngine(await writeTinyArchitecture("qwen3", template), { device: "cpu", threads: 1 });
  const { thinking, text, usage } = await solve("What is 6 times 7?", { model, strategy: "budget@10", seed: 1 });
  expect(thinking).not.toBe("");
  expect(text).toMatch(/^The answer is:/);
  expect(usage.calls).toBe(2);
});

test("a sample that would fill the context stops in time to answer", async ({ skip }) => {
  const { model } = await openSmallEngine(skip, { cacheTokens: 256 });
  const options = { model, strategy: "budget@400:min=400", examples: false, seed: 1 };
  const { answer, candidates } = await solve("What is 6 times 7?", options);
  expect([answer, candidates[0].status]).toEqual([expect.stringMatching(/\d/), "cut-off"]);
});
