import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { evaluated as run, seededModel, sums } from "../../test/support/evaluations.js";
import { temporaryFolder } from "../../test/support/tiny-files.js";
import { scriptedModel } from "../testing.js";
import { readReport } from "./store/stored-report.js";

const make = (n, warnings = []) =>
  async function mine(run) {
    const root = run.open();
    const branches = Array.from({ length: n }, () => root.fork());
    await Promise.all(branches.map((branch) => branch.extend()));
    const candidates = branches.map((branch) => branch.candidate());
    return { answer: candidates[0].answer, text: candidates[0].text, candidates, warnings };
  };

const steady = () => scriptedModel(["The answer is: 100"]);

test("two closures of one source each give their own result, and the pool is kept", async () => {
  const [out, model] = [await temporaryFolder(), steady()];
  const tokensOf = async (strategy) =>
    (await run(sums(1), { models: [model], strategies: ["cons@4", strategy] }, out)).rows[1].tokens;
  const one = await tokensOf(make(1));
  const before = model.generatedTokens;
  expect(await tokensOf(make(8))).toBe(8 * one);
  expect(model.generatedTokens - before).toBe(8 * one);
  expect((await readReport([out])).summary.rows[1].tokens).toBe(8 * one);
  await expect(run(sums(1), { strategies: [make(1), make(8)] }, out)).rejects.toThrow(/Name them apart/);
});

test("a strategy is run again when only a variable that it reads has changed", async () => {
  const out = await temporaryFolder();
  let answer = "1";
  const strategies = [async () => ({ answer, text: "" })];
  expect((await run(sums(1), { strategies }, out)).rows[0].accuracy).toBe(0);
  answer = "100";
  expect((await run(sums(1), { strategies }, out)).rows[0].accuracy).toBe(1);
});

test("a cacheKey lets a function resume", async () => {
  const [out, model] = [await temporaryFolder(), steady()];
  const spends = async (n) => {
    const before = model.generatedTokens;
    await run(sums(1), { models: [model], strategies: [Object.assign(make(n), { cacheKey: `n=${n}` })] }, out);
    return model.generatedTokens > before;
  };
  expect([await spends(2), await spends(2), await spends(3)]).toEqual([true, false, true]);
});

test("the shards of a function still merge", async () => {
  const folders = [await temporaryFolder(), await temporaryFolder()];
  for (const [index, out] of folders.entries())
    await run(sums(4), { strategies: [make(2)], shard: `${index + 1}/2` }, out);
  expect((await readReport(folders)).summary.rows).toMatchObject([{ questions: 4 }]);
});

test("a verifier's closure scores the stored samples itself", async () => {
  const [out, model] = [await temporaryFolder(), scriptedModel(["The answer is: 100", "The answer is: 7"])];
  const liking =
    (word) =>
    ({ steps }) =>
      steps.map((step) => (step.includes(word) ? 0.9 : 0.1));
  const accuracyWith = async (word) =>
    (await run(sums(1), { models: [model], strategies: ["best-of@2"], verifier: liking(word) }, out)).rows[0].accuracy;
  expect(await accuracyWith("100")).toBe(1);
  const spent = model.generatedTokens;
  expect([await accuracyWith("7"), model.generatedTokens]).toEqual([0, spent]);
});

test("a search's closure is asked itself", async () => {
  const [out, asked] = [await temporaryFolder(), []];
  const finding = (text) => () => asked.push(text) && [text];
  for (const text of ["one", "two"])
    await run(sums(1), { models: [steady()], strategies: ["rarr"], search: finding(text) }, out);
  expect(new Set(asked)).toEqual(new Set(["one", "two"]));
});

test("a strategy's own warning is kept, whatever it begins with", async () => {
  const strategies = [make(1, ["The sample size is too small."])];
  const { warnings } = await run(sums(1), { models: [seededModel()], strategies }, await temporaryFolder());
  expect(warnings).toContainEqual(expect.stringContaining("The sample size is too small."));
});

test("a module's stored scores are not used once a file that it imports differs", async () => {
  const out = await temporaryFolder();
  const accuracyWith = async (mark) => {
    const code = await temporaryFolder();
    writeFileSync(join(code, "mark.mjs"), `export const mark = ${mark};`);
    writeFileSync(join(code, "mine.mjs"), 'import { mark } from "./mark.mjs"; export default () => mark;');
    return (await run(sums(1), { models: [steady()], scorer: join(code, "mine.mjs") }, out)).rows[0].accuracy;
  };
  expect([await accuracyWith(0.25), await accuracyWith(0.75)]).toEqual([0.25, 0.75]);
});
