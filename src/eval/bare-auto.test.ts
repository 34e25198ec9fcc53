import { expect, test } from "vitest";
import { jsonLines, saveFile } from "../../test/support/data-files.js";
import { figures, poolLines, evaluated as run, seededModel, sums } from "../../test/support/evaluations.js";
import { loopback } from "../../test/support/loopback.js";
import { temporaryFolder } from "../../test/support/tiny-files.js";
import { loadModel, solve } from "../index.js";
import { bareNames } from "../session/named-model.js";
import { seedFor } from "../support/digest.js";
import { scriptedModel } from "../testing.js";
import { loadData } from "./plan/load-data.js";
import { worstBill } from "./plan/worst-bill.js";
import { runReplay } from "./run-replay.js";

const THOROUGH = "auto:effort=1";
const numberIn = (messages) => Number(/is (\d+) plus/.exec(messages.at(-1).content)[1]);
const replay = (sources, options) => runReplay(sources, { shuffles: 4, ...options }, async () => {});

function poolSizes(out) {
  const sizes = {};
  for (const { id, samples } of poolLines(out)) sizes[id] = (sizes[id] ?? 0) + samples.length;
  return sizes;
}

/** Sure of question 0, and torn on the others. */
function tornModel() {
  return scriptedModel(({ messages, sample }) => {
    const number = numberIn(messages);
    return `The answer is: ${number === 0 || sample % 2 === 0 ? number + 100 : 7}`;
  });
}

test("a pool grows only where auto asks, up to its live limit, and replays and resumes alike", async () => {
  const [out, model] = [await temporaryFolder(), tornModel()];
  const options = { models: [model], strategies: ["single", THOROUGH] };
  const summary = await run(sums(2), options, out);
  expect(summary.rows[1].n).toBe(64);
  expect(poolSizes(out).q0).toBe(16);
  expect(poolSizes(out).q1).toBeGreaterThan(16);
  expect(poolSizes(out).q1).toBeLessThanOrEqual(64);
  const stored = poolLines(out).flatMap(({ samples }) => samples);
  const spent = model.generatedTokens;
  expect(stored.reduce((sum, { tokens }) => sum + tokens, 0)).toBe(spent);
  expect(figures(await run(sums(2), options, out))).toEqual(figures(summary));
  expect(model.generatedTokens).toBe(spent);
  const replayed = await replay([out], { strategies: options.strategies });
  expect([figures(replayed), replayed.rows[1].n]).toEqual([figures(summary), 64]);
  expect([...summary.warnings, ...replayed.warnings]).toEqual([]);
});

test("the default sweep's auto is the live one: the same tokens on each question", async () => {
  const [model, out] = [seededModel({ longest: 4 }), await temporaryFolder()];
  const { rows } = await run(sums(12), { models: [model], strategies: undefined, shuffles: 1 }, out);
  let tokens = 0;
  for (const { id, question } of sums(12)) {
    tokens += (await solve(question, { model, strategy: "auto", seed: seedFor(0, id) })).usage.generatedTokens;
  }
  expect(rows.at(-1)).toMatchObject({ strategy: "auto", n: 64, tokens: expect.closeTo(tokens / 12, 9) });
  const sizes = Object.values(poolSizes(out));
  expect([Math.min(...sizes), Math.max(...sizes) > 8]).toEqual([8, true]);
});

test("samples that were made because the first ones disagreed are never shuffled in among them", async () => {
  // Half of the first 16 are right, and then all are: mixed in, they would lift a single sample far above a half.
  let made = 0;
  const model = scriptedModel(() => `The answer is: ${++made > 16 || made % 2 === 0 ? 100 : 7}`);
  const out = await temporaryFolder();
  await run(sums(1), { models: [model], strategies: [THOROUGH] }, out);
  expect(made).toBeGreaterThan(16);
  expect((await replay([out], { strategies: ["mean@16"] })).rows[0].accuracy).toBe(0.5);
});

test("where the pool cannot grow, auto alone fails, and the next run takes it up", async () => {
  const out = await temporaryFolder();
  const server = await loopback({
    reply: ({ index }) => `The answer is: ${index % 2 === 0 ? 100 : 7}`,
    fault: ({ index }) => (isDown && index >= 8 ? { status: 503, headers: { "retry-after": "0" } } : undefined),
  });
  const options = { models: undefined, ...server.options, strategies: undefined };
  let isDown = true;
  expect((await run(sums(1), options, out)).rows.map(({ failed }) => failed)).toEqual([0, 0, 0, 0, 1]);
  isDown = false;
  expect((await run(sums(1), options, out)).rows.at(-1)).toMatchObject({ questions: 1, failed: 0 });
});

test.each(["a name", "a loaded model"])("on a server, given as %s, it has the server's limit", async (how) => {
  const server = await loopback({ reply: ({ index }) => `The answer is: ${index % 2 === 0 ? 100 : 7}` });
  const model =
    how === "a name" ? { models: undefined, ...server.options } : { models: [await loadModel("", server.options)] };
  const { rows } = await run(sums(1), { ...model, strategies: ["cons@2", THOROUGH] }, await temporaryFolder());
  expect([rows[1].n, server.asked.length]).toEqual([16, 16]);
});

test("the worst case is that of the live limit", async () => {
  const tokensOf = async (strategy, server = {}) => {
    const options = { strategies: [strategy], maxTokens: 100, ...server };
    return worstBill(await loadData(sums(1), options), options, bareNames(server)).generatedTokens;
  };
  expect([await tokensOf("auto"), await tokensOf("auto", { baseUrl: "http://127.0.0.1:1/v1" })]).toEqual([6400, 1600]);
});

test("a replay on too small a pool says so", async () => {
  const samples = Array.from({ length: 10 }, () => ({ answer: "1", tokens: 5 }));
  const { rows, warnings } = await replay([saveFile("p.jsonl", jsonLines([{ answer: "1", samples }]))], {
    strategies: ["auto"],
  });
  expect(rows[0].n).toBe(10);
  expect(warnings.join()).toContain("auto may take 64 samples live, and was held to a smaller pool");
});
