// A probe of version 2. Never change the fixture: a later format must still open it.
import { join } from "node:path";
import { expect, test } from "vitest";
import { solve } from "../../src/index.js";
import { scriptedModel } from "../../src/testing.js";
import { ROOT } from "../support/processes.js";
import { requireSmallModel } from "../support/real-engine.js";

test.for([
  ["What is 7 + 1?", "We add 1.\nIt is 8.", 0.866, undefined],
  ["What is 8 + 1?", "We add 1.\nIt is 94.", 0.119, undefined],
  ["Why is the sea salty?", "Rivers wash minerals out of rock.\nThe water evaporates and they stay.", 0.475, 0],
] as const)("on %j it gives %j the score %d, and the weight %s", async ([question, reply, score, weight], { skip }) => {
  await requireSmallModel(skip);
  const { candidates, verifierWeight, warnings } = await solve(question, {
    model: scriptedModel([reply]),
    verifier: join(ROOT, "test/fixtures/probe-v2.safetensors"),
    strategy: "best-of@1:step=line",
  });
  // Processors round differently.
  expect(Math.abs(candidates[0].scores.verifier - score)).toBeLessThan(0.1);
  expect([Math.round(verifierWeight ?? 1), warnings.length]).toEqual([weight ?? 1, weight === 0 ? 1 : 0]);
});
