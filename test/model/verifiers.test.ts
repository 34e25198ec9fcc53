import { expect, test } from "vitest";
import type { Run } from "../../src/runtime/branch.js";
import type { Model } from "../../src/runtime/model.js";
import { modelFor } from "../../src/session/models.js";
import { openVerifier } from "../../src/verifiers/open.js";
import { openSmallEngine } from "../support/real-engine.js";
import { runOn } from "../support/runs.js";

const scoring = async <Value>(model: Model, spec: string, body: (run: Run) => Promise<Value>) =>
  runOn(model, body, { verifier: await openVerifier(spec, async (id) => ({ model, id })) });

const scoresOf = (run: Run, text: string) => {
  const branch = run.open();
  branch.append(text);
  return run.score(branch, { stepEnd: "\n" });
};

test("every kind of verifier scores on a real model", async ({ skip }) => {
  const engine = await openSmallEngine(skip, { threads: 1 });
  const model = await modelFor(engine.model);

  // A model that reads a reply is as sure of it as it was while writing it.
  const write = async (run: Run) => {
    const branch = run.open();
    await branch.extend({ maxTokens: 12, sampling: { temperature: 0 } });
    return (await run.score(branch, { whole: true }))[0];
  };
  const [own, read] = [await scoring(model, "self", write), await scoring(model, "self:m", write)];
  expect(own.usage.verifierTokens).toBe(0);
  expect(read.value).toBeCloseTo(own.value, 1);

  // Only what follows a prefix is read, and a prefix's score stays as it was.
  const steps = ["Six sevens are wanted.", "6 * 7 = 42.", "The answer is: 42"];
  const signs = await scoring(model, "prm:m", async (run) => [
    await scoresOf(run, steps.slice(0, 2).join("\n")),
    await scoresOf(run, steps.join("\n")),
  ]);
  expect(signs.value[1].slice(0, 2)).toEqual(signs.value[0]);
  expect(new Set(signs.value[1]).size).toBe(3);
  expect(signs.usage.verifierTokens).toBeLessThan(130);

  const judged = await scoring(model, "judge:m", (run) => scoresOf(run, "6 * 7 = 41."));
  expect([0, 0.5, 1]).toContain(judged.value[0]);
  expect(judged.usage.generatedTokens).toBeGreaterThan(0);
  await expect.poll(engine.openBranches).toBe(0);
});
