import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { MARKED, modelSaying } from "../../../test/support/correcting.js";
import { evaluated, seededModel, sums } from "../../../test/support/evaluations.js";
import { watchedModel } from "../../../test/support/runs.js";
import { temporaryFolder } from "../../../test/support/tiny-files.js";
import { loadDataset } from "../../datasets/load.js";
import { DEFAULT_POLICY } from "../../strategies/auto/policy.js";
import { answerRows } from "./answer-rows.js";

const OUTPUT = { render: (outcomes) => Buffer.from(JSON.stringify(outcomes)), isVersion1Output: () => false };

async function answer(out, model, options = {}) {
  const all = { model, strategy: "single", seed: 0, out, ...OUTPUT, ...options };
  return answerRows(await loadDataset(sums(2)), all);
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
  const { warnings } = await answer(out, { name: "mine", model: seededModel() }, { thinking: true });
  expect(warnings).toEqual([expect.stringContaining("has no thinking mode")]);
});

test("a row whose correction failed holds its draft, and is tried again", async () => {
  const out = join(await temporaryFolder(), "out.csv");
  // A function is never taken for an earlier one, so the search is a module.
  const search = `${out}.mjs`;
  writeFileSync(
    search,
    'export default async () => { if (process.env.SEARCH_IS_DOWN) throw new Error("offline"); return []; };',
  );
  vi.stubEnv("SEARCH_IS_DOWN", "yes");
  const run = async () => {
    const model = modelSaying({ draft: "The answer is: 100", query: " sums" });
    const options = {
      model: { name: "mine", model },
      strategy: "rarr",
      seed: 0,
      out,
      search,
      prompts: MARKED,
      ...OUTPUT,
    };
    const { outcomes } = await answerRows(await loadDataset(sums(1)), options);
    return [outcomes.map(({ answer }) => answer), model.prompts.length];
  };
  expect(await run()).toEqual([["100"], 2]);
  vi.unstubAllEnvs();
  expect(await run()).toEqual([["100"], 2]);
  expect(await run()).toEqual([["100"], 0]);
});

test("the output is tied to its policy's content", async () => {
  const out = join(await temporaryFolder(), "out.csv");
  const model = { name: "mine", model: seededModel() };
  const policy = { version: 1, ...DEFAULT_POLICY };
  await answer(out, model, { strategy: undefined, policy });
  await answer(out, model, { strategy: undefined, policy: { ...policy, about: "A note." } });
  const other = { strategy: undefined, policy: { ...policy, effort: 0.1 } };
  await expect(answer(out, model, other)).rejects.toThrow(/another --policy/);
});

test("a file of questions is answered on today's date, and an evaluation on the fixed one", async () => {
  const [asked, measured] = [watchedModel(["The answer is: 1"]), watchedModel(["The answer is: 1"])];
  await answer(join(await temporaryFolder(), "out.csv"), { name: "asked", model: asked });
  await evaluated(sums(1), { models: [measured], strategies: ["single"] }, await temporaryFolder());
  expect([asked.prompts[0].date, measured.prompts[0].date]).toEqual([undefined, new Date(2026, 11, 31)]);
});
