import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { evaluated, poolLines, sums } from "../../test/support/evaluations.js";
import { loopback } from "../../test/support/loopback.js";
import { startUpstream, streaming } from "../../test/support/served.js";
import { temporaryFolder } from "../../test/support/tiny-files.js";
import { evaluate } from "../index.js";
import { bareNames } from "../session/named-model.js";
import { loadData } from "./plan/load-data.js";
import { worstBill } from "./plan/worst-bill.js";
import { runEvaluation } from "./run-evaluation.js";

const PRICES = { prompt: 1e3, generated: 4e3 };

/** Always right, in two steps of a length that its seed sets. */
function reply({ body, seed = 0, written }) {
  const sum = Number([...JSON.stringify(body).matchAll(/is (\d+) plus/g)].at(-1)[1]) + 100;
  if (written.trimEnd().endsWith("is:")) return ` ${sum}`;
  return `${written.includes("\n\n") ? "" : `So${" then".repeat(seed % 9)}.\n\n`}The answer is: ${sum}`;
}

async function served(script = {}) {
  const server = await loopback({ dialect: "vllm", reply, ...script });
  const settings = { ...server.options, retries: 0, models: undefined, maxTokens: 64 };
  const run = async (count, options = {}, out = undefined) =>
    evaluated(sums(count), { ...settings, ...options }, out ?? (await temporaryFolder()));
  return { ...server, settings, run };
}

const bill = ({ tokens, promptTokens }) => [tokens, promptTokens];

test("a replayed row is billed every request's prompt, as the server bills it", async () => {
  const { run, billed } = await served({ dialect: "sglang" });
  const { rows } = await run(1, { strategies: ["cons@4", "single"], prices: PRICES, shuffles: 1 });
  expect(bill(rows[0])).toEqual([billed.generatedTokens, billed.promptTokens]);
  expect(rows[0]).toMatchObject({ cost: (billed.promptTokens + 4 * billed.generatedTokens) / 1e3, accuracy: 1 });
  expect([rows[0].tokensEstimated, rows[1].promptTokens]).toEqual([false, billed.promptTokens / 4]);
});

test.each([
  ["cons@4", {}, true],
  ["adaptive@8", {}, false],
  ["cons@4", { temperature: 0 }, false],
])("%s %j pays for as many prompts as it would live, on a server with n", async (spec, more, isEstimate) => {
  const { run } = await served();
  const options = { strategies: [spec], shuffles: 1, ...more };
  const [replayed, live] = [await run(2, options), await run(2, { ...options, maxTotalTokens: 1e6 })];
  expect(replayed.rows[0]).toMatchObject({ promptTokens: live.rows[0].promptTokens, tokensEstimated: isEstimate });
});

test("a replayed vote pays the cache's prices for what the recording read from it", async () => {
  let requests = 0;
  const { named } = await startUpstream((_, response) => {
    const cached_tokens = requests++ % 4 === 0 ? 0 : 896;
    const usage = { prompt_tokens: 1000, completion_tokens: 5, prompt_tokens_details: { cached_tokens } };
    streaming([{ content: "The answer is: 100" }], usage)(_, response);
  });
  const models = [{ ...named, prices: { prompt: 1e6, generated: 0, cached: 1e5 } }];
  const { rows } = await evaluated(
    sums(1),
    { models, strategies: ["single", "cons@2", "cons@4"] },
    await temporaryFolder(),
  );
  const later = 104 + 89.6;
  expect(rows.map(({ cost }) => cost)).toEqual(
    [1000, 1000 + later, 1000 + 3 * later].map((cost) => expect.closeTo(cost)),
  );
  expect(rows.map(({ tokensEstimated }) => tokensEstimated)).toEqual([false, true, true]);
});

test.each(["adaptive@8", "weighted@4", "deepconf@4:mode=offline"])("%s is billed as it would be live", async (spec) => {
  // It has no `n`, with which a live vote would pay for fewer prompts.
  const { run } = await served({ dialect: "sglang" });
  const options = { strategies: [spec], verifier: "self", shuffles: 1 };
  const [replayed, live] = [await run(2, options), await run(2, { ...options, maxTotalTokens: 1e6 })];
  expect(bill(replayed.rows[0])).toEqual(bill(live.rows[0]));
});

test("counts that a server did not give are labelled, live or replayed", async () => {
  const { run } = await served({ dialect: "generic", ignores: ["usage"] });
  const { rows } = await run(1, { strategies: ["cons@2", "greedy"] });
  expect(rows.map(({ tokensEstimated }) => tokensEstimated)).toEqual([true, true]);
});

test("a forced answer's prompt is an estimate, close to what the server billed", async () => {
  const { run, billed } = await served({ reply: ({ written }) => (written === "" ? "w ".repeat(99) : " 100") });
  const [row] = (await run(1, { strategies: ["single"] })).rows;
  expect(row).toMatchObject({ accuracy: 1, cutOff: 1, tokens: billed.generatedTokens, tokensEstimated: true });
  expect(row.promptTokens / billed.promptTokens).toBeCloseTo(1, 1);
});

describe("an outage", () => {
  test("loses a sample that is charged, is not marked wrong, and is made by the next run", async () => {
    const out = await temporaryFolder();
    const { run, asked } = await served({ fault: ({ index }) => (index === 1 ? { after: 3, how: "end" } : undefined) });
    const strategies = ["mean@4", "single", "cons@4", "short@4", "adaptive@4", "budget@2"];
    const stored = () => poolLines(out).flatMap(({ samples }) => samples);
    const first = await run(1, { strategies }, out);
    expect(first.rows.map(({ accuracy, noAnswer }) => `${accuracy} ${noAnswer}`)).toEqual(Array(6).fill("1 0"));
    expect(first.warnings.join()).toContain("Some samples were lost");
    expect(stored()).toHaveLength(3);
    expect(first.rows[0].tokens).toBeGreaterThan(stored().reduce((sum, { tokens }) => sum + tokens, 0));

    const before = asked.length;
    const second = await run(1, { strategies: ["cons@4"] }, out);
    expect(asked.slice(before).map(({ seed }) => seed)).toEqual([asked[1].seed]);
    expect([stored().length, second.warnings.join()]).toEqual([4, expect.not.stringContaining("were lost")]);
  });

  test("fails a question that has fewer than half of its samples, and keeps those", async () => {
    const out = await temporaryFolder();
    let isDown = true;
    const { run } = await served({ fault: ({ index }) => (isDown && index > 0 ? { status: 500 } : undefined) });
    const strategies = ["cons@4", "particle@2"];
    const down = await run(1, { strategies, verifier: "self" }, out);
    expect(down.rows).toMatchObject(Array(2).fill({ accuracy: null, failed: 1 }));
    isDown = false;
    const up = await run(1, { strategies, verifier: "self" }, out);
    expect(up.rows).toMatchObject(Array(2).fill({ accuracy: 1, failed: 0 }));
  });

  test("at a forced answer stores no blank for that cut", async () => {
    const out = await temporaryFolder();
    let isDown = true;
    const { run } = await served({ fault: ({ written }) => (isDown && written ? { status: 500 } : undefined) });
    expect((await run(1, { strategies: ["budget@2"] }, out)).rows).toMatchObject([{ failed: 1 }]);
    isDown = false;
    expect((await run(1, { strategies: ["budget@2"] }, out)).rows).toMatchObject([{ accuracy: 1 }]);
  });

  test("is not what a wrong key is, which ends the command", async () => {
    const { run } = await served({ fault: () => ({ status: 401 }) });
    await expect(run(3)).rejects.toMatchObject({ status: 401 });
  });
});

test.each([
  ["self-certainty@4", "vllm", /--lens-model/],
  ["budget@4", "openai", /cannot continue/],
])("%s, which %s cannot run, is refused before a sample is bought", async (spec, dialect, reason) => {
  const { run, asked } = await served({ dialect });
  await expect(run(2, { strategies: ["cons@4", spec] })).rejects.toThrow(reason);
  expect(asked).toEqual([]);
});

test.each([
  [{ strategies: ["deepconf@2"] }, /lack the signal topConfidence.*another --out/],
  [{ strategies: ["weighted@2"], verifier: "self" }, /"self" scores tokens as they are made.*another --out/],
])("what a server cannot measure on stored samples is refused", async (options, reason) => {
  const out = await temporaryFolder();
  const { run, asked } = await served();
  await run(1, { strategies: ["cons@2"] }, out);
  await expect(run(1, options, out)).rejects.toThrow(reason);
  expect(asked).toHaveLength(2);
});

test("a judge's tokens are in the rows that use it, and a judge that cannot be prefilled is asked again", async () => {
  const judging = (asked) => {
    const text = JSON.stringify(asked.body);
    if (text.includes("Finish that last line")) return "correct";
    return text.includes("<reference>") ? "Hard to say." : reply(asked);
  };
  const { run, billed } = await served({ dialect: "openai", reply: judging, models: ["m"] });
  const options = { strategies: ["best-of@1", "single"], verifier: "judge:m", prices: PRICES };
  const [best, single] = (await run(1, options)).rows;
  expect([best.tokens, best.promptTokens + best.verifierTokens]).toEqual([billed.generatedTokens, billed.promptTokens]);
  expect([single.verifierTokens, best.tokens > single.tokens]).toEqual([0, true]);
  expect((await run(1, { scorer: "judge:m" })).rows).toMatchObject([{ accuracy: 1 }]);
});

test("a verifier's model is costed at its own prices, live or replayed", async () => {
  const { settings, options, billed } = await served();
  const judge = await loopback({ reply: "Fine." });
  const names = (name) => ({ name, model: "", ...(name === "j" ? { ...judge.options, prices: PRICES } : options) });
  const all = { ...settings, strategies: ["weighted@1", "particle@1"], verifier: "judge:j" };
  const prices = { prompt: 1e6, generated: 0 };
  const data = await loadData(sums(1), all);
  const { rows } = await runEvaluation(data, { ...all, prices }, await temporaryFolder(), async () => {}, names);
  const judged = (judge.billed.promptTokens + 4 * judge.billed.generatedTokens) / 1e3;
  expect(rows[0].cost + rows[1].cost).toBeCloseTo(billed.promptTokens + judged, 6);
});

describe("a cap on cost", () => {
  const spent = ({ promptTokens, generatedTokens }) => (promptTokens + 4 * generatedTokens) / 1e3;

  test("for the evaluation is never passed; what it leaves out fails, and a later run takes that up", async () => {
    const out = await temporaryFolder();
    const { run, billed } = await served({ dialect: "sglang" });
    const capped = await run(12, { prices: PRICES, maxCost: 2 }, out);
    expect(spent(billed)).toBeLessThanOrEqual(2);
    expect(capped.rows[0].questions).toBeGreaterThan(0);
    expect([capped.rows[0].accuracy, capped.warnings.join()]).toEqual([1, expect.stringContaining("--max-cost")]);
    const [row] = (await run(12, { prices: PRICES, maxCost: 50 }, out)).rows;
    expect([row.failed, 12 * row.cost]).toEqual([0, expect.closeTo(spent(billed), 6)]);
  });

  test("for a question leaves it fewer samples, and an answer", async () => {
    const { run, billed } = await served();
    const { rows } = await run(1, { strategies: ["cons@32"], prices: PRICES, maxQuestionCost: 2 });
    expect(rows).toMatchObject([{ accuracy: 1, cost: expect.closeTo(spent(billed), 6) }]);
    expect(spent(billed)).toBeLessThanOrEqual(2);
    await expect(run(1, { maxQuestionCost: 2 })).rejects.toThrow(/--max-question-cost needs to know what tokens cost/);
  });
});

test("no key reaches the run folder, even from a server that repeats it", async () => {
  const out = await temporaryFolder();
  const key = "sk-test-0123456789abcdef";
  const fault = ({ index }) => (index % 4 ? undefined : { status: 500, body: `{"error":{"message":"${key}"}}` });
  const { settings, seen } = await served({ fault });
  const strategies = ["cons@4", "greedy", "particle@4"];
  const { warnings } = await evaluate(sums(3), { ...settings, apiKey: key, strategies, verifier: "self", out });
  expect([seen.at(-1).headers.authorization, warnings.join()]).toEqual([
    `Bearer ${key}`,
    expect.stringMatching(/lost/),
  ]);
  const files = readdirSync(out, { recursive: true }).filter((name) => /\.\w+$/.test(name));
  expect(files.filter((name) => readFileSync(join(out, name), "utf8").includes(key))).toEqual([]);
});

describe("the worst-case bill", () => {
  const billOf = async (count, options) => worstBill(await loadData(sums(count), {}), options, bareNames(options));
  const endless = ({ written }) => (written.endsWith("is:") ? "\n" : "w ".repeat(200));

  test.each([
    "cons@4",
    "budget@8,16",
    "budget@30:min=20",
    "universal@2",
    "direct",
    "weighted@2",
    "particle@2",
    "dvts@2",
  ])("of %s calls no server, and is not passed by a model that never stops", async (spec) => {
    const { run, settings, seen, billed } = await served({ reply: endless });
    const options = { strategies: [spec], verifier: "self", prices: PRICES };
    const bound = await billOf(2, { ...settings, ...options });
    expect([bound.kind, seen]).toEqual(["bound", []]);
    await run(2, options);
    expect(billed.generatedTokens).toBeLessThanOrEqual(bound.generatedTokens);
    expect(billed.promptTokens).toBeLessThanOrEqual(bound.promptTokens);
  });

  test("counts a shared pool once, keeps to the caps, and is an estimate with a judge", async () => {
    const options = { models: ["a"], references: ["b"], strategies: ["cons@1..8", "direct"], maxTokens: 100 };
    expect(await billOf(3, options)).toMatchObject({ generatedTokens: 3000, cost: null, rows: { length: 2 } });
    expect((await billOf(3, { ...options, maxTotalTokens: 50 })).generatedTokens).toBe(3 * 6 * 50);
    expect((await billOf(3, { ...options, prices: PRICES, maxCost: 0.5 })).cost).toBe(0.5);
    expect((await billOf(3, { ...options, verifier: "judge:c" })).kind).toBe("estimate");
  });
});

test("a model that turns out to think is recorded with room for it, and resumes however that came to be known", async () => {
  const script = { dialect: "generic", hiddenTokens: 1400 };
  for (const dialect of [undefined, { thinks: true }]) {
    const { run, asked } = await served(script);
    const options = { strategies: ["cons@2"], maxTokens: undefined };
    const out = await temporaryFolder();
    expect((await run(2, { ...options, dialect }, out)).rows[0].accuracy).toBe(1);
    const calls = asked.length;
    await run(2, options, out);
    expect(asked).toHaveLength(calls);
    expect((await run(3, options, out)).rows[0].accuracy).toBe(1);
  }
});

test("a folder from when Gemini's samples had no room to think takes more questions, and keeps what it has", async () => {
  const { run, asked } = await served({ dialect: "gemini" });
  const options = { strategies: ["cons@2"], maxTokens: undefined };
  const out = await temporaryFolder();
  await run(1, { ...options, dialect: "generic" }, out);
  const calls = asked.length;
  expect((await run(2, options, out)).rows).toMatchObject([{ questions: 2, accuracy: 1 }]);
  expect(asked).toHaveLength(calls + 2);
});

test("a judge with no prices of its own has the cache's prices of the generator", async () => {
  const { run, billed, asked } = await served({ reply: "The answer is: 100", models: ["m"] });
  const options = { strategies: ["best-of@1"], verifier: "judge:m", prices: { ...PRICES, cached: 100 } };
  const [row] = (await run(1, { ...options, maxTotalTokens: 1e6 })).rows;
  expect(row.cost).toBeCloseTo((billed.promptTokens + 4 * billed.generatedTokens - 0.9 * 2 * asked.length) / 1e3, 9);
});

test("a live row's cost has the cache's prices, and the dry run takes every prompt to be written", async () => {
  const { run, billed, asked, settings } = await served();
  const prices = { ...PRICES, cached: 100 };
  const options = { strategies: ["single"], prices, maxTotalTokens: 1e6 };
  const [row] = (await run(1, options)).rows;
  // The server reads two tokens of each prompt from its cache.
  expect(row.cost).toBeCloseTo((billed.promptTokens + 4 * billed.generatedTokens - 0.9 * 2 * asked.length) / 1e3, 9);
  const dry = { ...settings, ...options, prices: { ...prices, cacheWrite: 2e3 } };
  const worst = worstBill(await loadData(sums(1), {}), dry, bareNames(dry));
  expect(worst.cost).toBeCloseTo((2 * worst.promptTokens + 4 * worst.generatedTokens) / 1e3, 9);
});
