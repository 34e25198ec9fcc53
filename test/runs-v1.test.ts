// What the first release's `evaluate()` stored. Never change these fixtures: a later release must still open them.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runReplay } from "../src/eval/run-replay.js";
import { readReport } from "../src/eval/store/stored-report.js";
import { scriptedModel } from "../src/testing.js";
import { evaluated, poolLines } from "./support/evaluations.js";
import { ROOT } from "./support/processes.js";
import { RELEASED_RUNS, releasedScript } from "./support/released-runs.js";
import { temporaryFolder } from "./support/tiny-files.js";

async function opened(name) {
  const out = join(await temporaryFolder(), name);
  cpSync(join(ROOT, "test/fixtures/runs-v1", name), out, { recursive: true });
  const model = scriptedModel(releasedScript());
  const { rows, options } = RELEASED_RUNS[name];
  const usual = { strategies: undefined, shuffles: undefined, models: [model] };
  return { out, model, resume: (more, data = rows) => evaluated(data, { ...usual, ...options, ...more }, out) };
}

const accuracies = ({ rows }) => rows.map(({ strategy, accuracy }) => [strategy, Number(accuracy.toFixed(3))]);

test.each([
  ["mixed", { "cons@4": 0.833, auto: 0.833, greedy: 0.833, "cons@3:temperature=1": 0.833 }, {}],
  ["schema", { "cons@4": 1, "auto@8": 1, greedy: 1 }, {}],
  ["usual", { single: 0.828, "cons@4": 1, "cons@8": 1, "adaptive@8": 1, "auto@8": 1 }, { single: 0.828 }],
])("%s reports as it was marked, and resumes under today's rules with no call", async (name, was, stillWrong) => {
  const { out, model, resume } = await opened(name);
  const before = (await readReport([out])).summary;
  expect(accuracies(before)).toEqual(Object.entries(was));
  expect(before.warnings.join()).toContain("marked by another release's rules");

  const today = Object.keys(was).map((strategy) => [strategy, stillWrong[strategy] ?? 1]);
  expect(accuracies(await resume())).toEqual(today);
  expect(model.generatedTokens).toBe(0);
  const after = (await readReport([out])).summary;
  expect(accuracies(after)).toEqual(today);
  expect(after.warnings.join()).not.toContain("another release");
});

test("stored replies are read again, in a replay too", async () => {
  const { out } = await opened("mixed");
  const replayed = join(out, "..", "replayed");
  await runReplay([out], { strategies: ["cons@4"], out: replayed }, async () => {});
  const answers = {};
  for await (const { id, samples } of (await readReport([replayed])).questions) {
    answers[id] = [samples[0].answer, samples[7].answer];
  }
  expect(poolLines(out).find(({ id, samples }) => id === "q1" && samples[0]).samples[0].answer).toBe("2006");
  expect(answers).toMatchObject({ q0: ["42", "41"], q1: ["2024-03-15", "2024-03-14"], q2: ["500 mg", "500 g"] });
});

test.each(["mixed", "schema"])("%s takes more samples, asked as its stored ones were", async (name) => {
  const { out, resume } = await opened(name);
  await resume({ strategies: ["cons@17"] });
  const made = poolLines(out).filter(({ samples }) => samples.length > 0);
  for (const { id } of RELEASED_RUNS[name].rows) {
    const own = made.filter((line) => line.id === id);
    expect([own.length, new Set(own.map(({ promptTokens }) => promptTokens)).size]).toEqual([17, 1]);
  }
});

test("live runs are not paid for again, whatever today's guess, vote and auto would do", async () => {
  const { model, resume } = await opened("capped");
  const { rows, warnings } = await resume();
  expect(rows.map(({ strategy, accuracy, confidenceKind }) => [strategy, accuracy, confidenceKind])).toEqual([
    ["cons@8", 1, "share"],
    ["auto", 1, "estimated"],
  ]);
  expect(model.generatedTokens).toBe(0);
  expect(warnings.join()).toContain("keep the sample that an earlier release chose");
  expect(warnings.join()).toContain("keep the answer type");
});
