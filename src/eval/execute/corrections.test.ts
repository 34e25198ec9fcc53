import { expect, test } from "vitest";
import { MARKED, modelSaying, promptName } from "../../../test/support/correcting.js";
import { evaluated, sums } from "../../../test/support/evaluations.js";
import { loopback } from "../../../test/support/loopback.js";
import { bubblewrapForTests } from "../../../test/support/sandbox.js";
import { temporaryFolder } from "../../../test/support/tiny-files.js";
import { bareNames } from "../../session/named-model.js";
import { groupBy } from "../../support/group-by.js";
import { loadData } from "../plan/load-data.js";
import { expandSweep } from "../plan/sweep.js";
import { worstBill } from "../plan/worst-bill.js";
import { fittingCache } from "./concurrency.js";

const replies = { critique: "Check the sum.", plan: " is it?", check: "Unsure.", revise: "The answer is: 101" };

/** Like a server, it never writes the same draft twice. */
function unrepeatable() {
  let drafts = 0;
  return modelSaying({ ...replies, draft: () => `Try ${drafts++}.\nThe answer is: 100` });
}

const options = (model, more) => ({ models: [model], prompts: MARKED, vote: 0, ...more });
const counts = (model) =>
  Object.fromEntries([...groupBy(model.prompts, promptName)].map(([name, all]) => [name, all.length]));

test("all methods correct one stored draft, are each billed for it, and are measured from it", async () => {
  const model = unrepeatable();
  const strategies = ["rci", "cove", "cove+rci", "draft"];
  const { rows, panels } = await evaluated(sums(2), options(model, { strategies }), await temporaryFolder());
  expect(counts(model)).toEqual({ draft: 2, critique: 4, plan: 2, check: 2, revise: 6 });
  const [rci, cove, both, draft] = rows.map(({ tokens }) => tokens);
  expect(both).toBe(cove + rci - draft);
  expect(rci).toBeGreaterThan(draft);
  expect(panels[0].baseline).toBe("draft");
  expect(rows[0]).toMatchObject({ accuracy: 0.5, change: { value: 0 } });
});

test("a second run pays only for what changed", async () => {
  const out = await temporaryFolder();
  const again = async (more) => {
    const model = unrepeatable();
    await evaluated(sums(1), options(model, { strategies: ["rci"], ...more }), out);
    return counts(model);
  };
  expect(await again()).toEqual({ draft: 1, critique: 1, revise: 1 });
  expect(await again({ search: () => [] })).toEqual({});
  expect(await again({ prompts: { ...MARKED, critique: "[critique] {draft}?" } })).toEqual({ critique: 1, revise: 1 });
  expect(await again({ critic: { name: "other", model: unrepeatable() } })).toEqual({ revise: 1 });
});

test("the cap on a question counts its stored draft", async () => {
  const capped = options(unrepeatable(), { strategies: ["rci@8", "rci+rci+rci"], maxTotalTokens: 30 });
  const { rows, warnings } = await evaluated(sums(1), capped, await temporaryFolder());
  for (const { tokens } of rows) expect(tokens).toSatisfy((spent) => spent > 20 && spent <= 30);
  expect(new Set(warnings.join(" ").match(/cap of \d+/g))).toEqual(new Set(["cap of 30"]));
});

test("a method is skipped on a dataset that lacks its tool, and refused where all do", async () => {
  const facts = [{ question: "Context: The Nile is a river.\n\nQuestion: Which river?", answer: "Nile" }];
  const asked = () => options(unrepeatable(), { strategies: ["rci", "rarr"] });
  const { rows, warnings } = await evaluated([sums(1), facts], asked(), await temporaryFolder());
  expect(rows.map(({ strategy }) => strategy)).toEqual(["rci", "rci", "rarr"]);
  expect(warnings).toContainEqual(expect.stringMatching(/rarr was skipped on .*--corpus/));
  await expect(evaluated(sums(1), asked(), await temporaryFolder())).rejects.toThrow(/nothing to search/);
});

test("a search that is down fails the question, and is not stored as an unchanged answer", async () => {
  const out = await temporaryFolder();
  let isDown = true;
  const search = () => (isDown ? Promise.reject(new Error("offline")) : []);
  const run = () => {
    const model = modelSaying({ draft: "The answer is: 100", query: " sums" });
    return evaluated(sums(1), options(model, { strategies: ["rarr"], search }), out);
  };
  expect((await run()).rows).toMatchObject([{ questions: 0, failed: 1 }]);
  isDown = false;
  expect((await run()).rows).toMatchObject([{ questions: 1, failed: 0 }]);
});

test.skipIf(!(await bubblewrapForTests()))("a method without tools does not learn that a draft crashes", async () => {
  const prompt = 'def f(x):\n    """\n    >>> f(0)\n    0\n    """\n';
  const row = {
    task_id: "0",
    entry_point: "f",
    prompt,
    canonical_solution: "    return x",
    test: "def check(f): f(1)",
  };
  const model = modelSaying({ draft: "```python\ndef f(x):\n    return 1 / x\n```", feedback: "Verdict: right" });
  await evaluated([row], options(model, { strategies: ["self-refine"] }), await temporaryFolder());
  expect(counts(model)).toEqual({ draft: 1, feedback: 1 });
});

test("long questions run only as many at once as stay in the cache", () => {
  const fitting = (characters, cacheTokens) => fittingCache([{ question: "x".repeat(characters) }], cacheTokens);
  expect([fitting(200), fitting(6000), fitting(60_000), fitting(6000, 131_072)]).toEqual([54, 1, 1, 29]);
});

test("a vote's confidence outlives a correction that keeps its answer", async () => {
  const model = modelSaying({ ...replies, draft: replies.revise });
  const { rows } = await evaluated(sums(1), options(model, { strategies: ["cons@2+rci"] }), await temporaryFolder());
  expect(rows[0].confidenceKind).toBe("share");
});

test("a critic keeps its own sampling against the model's, but not against the caller's", async () => {
  const temperatures = async (more) => {
    const { options: server, asked } = await loopback();
    const named = (name, temperature) => ({ name, model: name, ...server, sampling: { temperature } });
    const settings = options(named("m", 1.3), { strategies: ["rci"], critic: named("big", 0.2), ...more });
    await evaluated(sums(1), settings, await temporaryFolder());
    return asked.map(({ body }) => body.temperature);
  };
  expect(await temperatures()).toEqual([1.3, 0.2, 1.3]);
  expect(await temperatures({ temperature: 0.5 })).toEqual([0.5, 0.5, 0.5]);
});

test("an aid is called unused only where no strategy uses it", async () => {
  const warned = async (strategies) => {
    const more = { strategies, search: () => [], vote: 2 };
    const { warnings } = await evaluated(sums(1), options(unrepeatable(), more), await temporaryFolder());
    return warnings.filter((warning) => /uses|unused/.test(warning));
  };
  expect(await warned(["rci", "rarr"])).toEqual([]);
  expect((await warned(["single", "greedy"])).join(" ")).toMatch(/--vote is unused.*prompts.*search/);
});

test("the worst-case bill takes a dearer critic's prices", async () => {
  const datasets = await loadData([sums(1)], {});
  const priced = (name, price) => ({ name, model: name, prices: { prompt: price, generated: price } });
  const cost = (critic) =>
    worstBill(datasets, { models: [priced("m", 1)], strategies: ["rci"], vote: 0, critic }, bareNames({})).cost;
  expect(cost(priced("dear", 100))).toBeGreaterThan(50 * cost());
  expect(cost(priced("cheap", 0))).toBe(cost());
});

test("each part of a mixture may sweep", () => {
  expect(expandSweep("cons@2,4+rci@1..2")).toEqual(["cons@2+rci@1", "cons@2+rci@2", "cons@4+rci@1", "cons@4+rci@2"]);
});
