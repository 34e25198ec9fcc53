import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { seededModel, sums } from "../../test/support/evaluations.js";
import { temporaryFolder } from "../../test/support/tiny-files.js";
import { loadDataset } from "../datasets/load.js";
import { answerRows } from "./batch.js";

async function answer(out, model, options = {}) {
  const writer = { write() {}, close: () => writeFileSync(out, "rows") };
  return answerRows(await loadDataset(sums(2)), { model, strategy: "single", seed: 0, out, ...options }, () => writer);
}

test("the output is tied to its model and sampling from the first answer on, and not before", async () => {
  const out = join(await temporaryFolder(), "out.csv");
  await expect(answer(out, { name: "slip", model: "./absent.gguf" })).rejects.toThrow(/absent.gguf/);
  const mine = { name: "mine", model: seededModel() };
  await answer(out, mine);
  await expect(answer(out, { ...mine, name: "other" })).rejects.toThrow(/another --model/);
  await expect(answer(out, { ...mine, sampling: { topK: 3 } })).rejects.toThrow(/other model or sampling/);
});

test("an option that the model does not take is warned of once", async () => {
  const out = join(await temporaryFolder(), "out.csv");
  const warnings = await answer(out, { name: "mine", model: seededModel() }, { thinking: true });
  expect(warnings).toEqual([expect.stringContaining("has no thinking mode")]);
});
