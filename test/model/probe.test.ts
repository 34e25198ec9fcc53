import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadVerifier, solve } from "../../src/index.js";
import { scriptedModel } from "../../src/testing.js";
import { CLI, startNode } from "../support/processes.js";
import { openSmallEngine, openTinyEngine, requireSmallModel, SMALL_MODEL } from "../support/real-engine.js";
import { temporaryFolder } from "../support/tiny-files.js";

const ENGINE = ["--model", SMALL_MODEL, "--device", "cpu", "--threads", "1", "--cache-tokens", "2048", "--json"];

async function train(rows, out, ...flags) {
  const file = join(await temporaryFolder(), "rows.jsonl");
  writeFileSync(file, rows.map((row) => JSON.stringify(row)).join("\n"));
  const { status, stdout, stderr } = await startNode([
    CLI,
    "verifier",
    "train",
    file,
    "--out",
    out,
    ...flags,
    ...ENGINE,
  ]).ended;
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout);
}

test("a probe is trained from plain questions, resumes for nothing, and scores its own model for free", async ({
  skip,
}) => {
  await requireSmallModel(skip);
  const rows = [2, 3, 4, 5].map((n) => ({ question: `Tom has ${n} pens and buys 1. How many has he?`, answer: n + 1 }));
  const out = await temporaryFolder();
  const flags = [
    "--samples",
    "4",
    "--max-tokens",
    "48",
    "--holdout",
    "0",
    "--labeller",
    "bisect@2",
    "--labels",
    "100%",
  ];
  const first = await train(rows, out, ...flags);
  expect(first).toMatchObject({ target: "step", backbone: { prompt: "examples" }, usage: { readTokens: 0 } });
  expect(first.usage.labelTokens).toBeGreaterThan(0);
  const stored = () => ["memory.jsonl", "probe.safetensors"].map((name) => readFileSync(join(out, name), "latin1"));
  const before = stored();
  expect(await train(rows, out, ...flags)).toEqual(first);
  expect(stored()).toEqual(before);

  const { model } = await openSmallEngine(skip, { threads: 1 });
  const options = { verifier: await loadVerifier(first.probe), seed: 1, maxTokens: 48 };
  const own = await solve(rows[0].question, { ...options, model, strategy: "best-of@2" });
  expect(own.usage.verifierTokens).toBe(0);

  // The same text from a model that has no states is read through the backbone, and scores nearly the same.
  const [{ text, scores }] = own.candidates.filter(({ status }) => status === "finished");
  const other = { ...options, model: scriptedModel([text]), strategy: "best-of@1:step=line" };
  const read = await solve(rows[0].question, other);
  expect(read.usage.verifierTokens).toBeGreaterThan(0);
  expect(read.candidates[0].scores.verifier).toBeCloseTo(scores.verifier, 1);

  const tiny = await openTinyEngine();
  await expect(solve("1 + 1?", { ...options, model: tiny.model, strategy: "weighted@2" })).rejects.toThrow(
    /belongs to .*135M.* has another shape/,
  );
  expect((await tiny.stats()).sampledTokens).toBe(0);
});

test("an evaluation's pool trains a probe for its own model, and no sample is drawn again", async ({ skip }) => {
  await requireSmallModel(skip);
  const pool = (n) => ({
    ...{ model: SMALL_MODEL, question: `What is ${n} + 1?`, answer: n + 1 },
    samples: [n + 1, n + 5].map((sum) => ({ text: `${n} + 1 = ${sum}.\nThe answer is: ${sum}`, tokens: 14 })),
  });
  const trained = await train([2, 3, 4].map(pool), await temporaryFolder(), "--holdout", "0");
  expect(trained).toMatchObject({ solutions: 6, labeller: "outcome", backbone: { prompt: "examples" } });
  expect(trained.usage.sampledTokens).toBe(0);
});

test("a probe learns existing step labels, and the comparison is charted", async ({ skip }) => {
  await requireSmallModel(skip);
  const rows = Array.from({ length: 48 }, (_, n) => ({
    problem: `${n} + 1?`,
    steps: ["Add 1.", n % 2 ? `It is ${n + 1}.` : "Cats purr."],
    label: n % 2 ? -1 : 1,
  }));
  const trained = await train(rows, await temporaryFolder(), "--compare", "--seeds", "2", "--holdout", "0.3");
  expect(trained.test).toMatchObject({ metric: "f1", value: 1 });
  expect(trained.curves.curves.map(({ selection, unit }) => `${selection} ${unit}`)).toEqual(
    ["active", "random", "all"].map((selection) => `${selection} labels`),
  );
  expect(readFileSync(trained.report, "utf8")).toContain("<svg");
  expect(readFileSync(trained.labelled, "utf8").trim().split("\n")).toHaveLength(trained.solutions);
});
