// What version 1 of `verifier train` stored, on the model that it was made with.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { solve } from "../../src/index.js";
import { scriptedModel } from "../../src/testing.js";
import { CLI, ROOT, startNode } from "../support/processes.js";
import { requireSmallModel, SMALL_MODEL } from "../support/real-engine.js";
import { temporaryFolder } from "../support/tiny-files.js";

const FOLDER = join(ROOT, "test/fixtures/training-v1");

test.for([
  ["Tom has 2 + 1 = 3 pens.\nThe answer is: 3", 0.669],
  ["The pens cost $4 each.\nThe answer is: 12", 0.497],
])("its probe still gives %j the score %d", async ([reply, score], { skip }) => {
  await requireSmallModel(skip);
  const { candidates } = await solve("Tom has 2 pens and buys 1. How many has he?", {
    model: scriptedModel([reply]),
    verifier: join(FOLDER, "probe.safetensors"),
    strategy: "best-of@1:step=line,agg=mean",
  });
  // Processors round differently.
  expect(candidates[0].scores.verifier).toBeCloseTo(score, 1);
});

test("its folder resumes without sampling or buying again", async ({ skip }) => {
  await requireSmallModel(skip);
  const out = await temporaryFolder();
  cpSync(FOLDER, out, { recursive: true });
  const { stdout, stderr } = await startNode([
    ...[CLI, "verifier", "train", `${FOLDER}.questions.jsonl`, "--model", SMALL_MODEL, "--out", out, "--json"],
    ..."--samples 4 --max-tokens 48 --labeller bisect@2 --selection all --holdout 0 --device cpu".split(" "),
  ]).ended;
  expect(stdout, stderr).not.toBe("");
  expect(JSON.parse(stdout)).toMatchObject({ labels: 15, usage: { sampledTokens: 526, labelTokens: 693 } });
  expect(readFileSync(join(out, "memory.jsonl"), "utf8")).toBe(readFileSync(join(FOLDER, "memory.jsonl"), "utf8"));
});
