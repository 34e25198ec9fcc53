import { expect, test } from "vitest";
import { modelWithLengths, runOn } from "../../../test/support/runs.js";
import { ScriptedModel } from "../../models/scripted.js";

const twoSteps = () => new ScriptedModel([["one", "\n\n", "two"]]);
const verifierOf = (score) => ({
  name: "mine",
  id: "mine",
  open: (desk) => ({ score: async (solution) => score(solution, desk) }),
});

async function scoreOnce(run) {
  const branch = run.open();
  await branch.extend();
  return run.score(branch);
}

test.each([
  [() => [1], "gave 1 scores for 2 steps"],
  [() => [1, Number.NaN], 'gave "NaN" for step 2'],
  [() => [1.5, 1], 'gave "1.5" for step 1'],
  [() => undefined, "gave no list of scores"],
  [() => Promise.reject(new Error("It is down.")), "failed: It is down."],
])("a verifier that misbehaves is an error that names it: %#", async (score, problem) => {
  await expect(runOn(twoSteps(), scoreOnce, { verifier: verifierOf(score) })).rejects.toMatchObject({
    code: "verifier-failed",
    message: expect.stringContaining(`The verifier "mine" ${problem}`),
  });
});

test("equal solutions are scored once, and what the verifier read is billed at its price", async () => {
  const verifier = verifierOf((_, desk) => desk.read(50, undefined, async () => ({ value: [1, 0], tokens: 30 })));
  const prices = { prompt: 0, generated: 0, verifier: 2e6 };
  const twice = (run) => Promise.all([scoreOnce(run), scoreOnce(run)]);
  const { value, usage } = await runOn(twoSteps(), twice, { verifier, prices });
  expect(value.flat()).toEqual([1, 0, 1, 0]);
  expect(usage).toMatchObject({ verifierTokens: 30, cost: 60 });
  await expect(runOn(twoSteps(), twice, { verifier, prices, maxCost: 99 })).rejects.toMatchObject({
    code: "limit-reached",
  });
});

test("a judge's output counts as generated, and obeys the question's cap", async () => {
  const judge = modelWithLengths([500]);
  const verifier = verifierOf(async (_, desk) => {
    await desk.consult(await judge.connect(), { maxTokens: 400 }, (run) => run.open().extend());
    return [1, 1];
  });
  const { usage, limited } = await runOn(twoSteps(), scoreOnce, { verifier, maxTotalTokens: 100 });
  expect([usage.generatedTokens, limited]).toEqual([4 + judge.generatedTokens, true]);
  expect(usage.generatedTokens).toBeLessThanOrEqual(100);
  expect(usage.verifierTokens).toBeGreaterThan(0);
});
