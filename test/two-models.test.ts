/** The strategy that docs/architecture.md adds, taken from that page. */
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { runReplay } from "../src/eval/run-replay.js";
import { solve } from "../src/index.js";
import { openSession } from "../src/session/session.js";
import { STRATEGIES } from "../src/strategies/registry.js";
import { seedFor } from "../src/support/digest.js";
import { scriptedModel } from "../src/testing.js";
import { evaluated, seededModel, sums } from "./support/evaluations.js";
import { loopback } from "./support/loopback.js";
import { watchedModel } from "./support/runs.js";
import { holds } from "./support/seeded.js";
import { temporaryFolder } from "./support/tiny-files.js";

const root = join(import.meta.dirname, "..");
const page = readFileSync(join(root, "docs/architecture.md"), "utf8");
const says = (answer) => `The answer is: ${answer}`;
const QUESTION = "What is 6 times 7?";

beforeAll(async () => {
  const [, source] = /```ts\n(import [^`]*export const escalate[^`]*)```/.exec(page);
  const folder = mkdtempSync(join(tmpdir(), "thinkfold-test-"));
  const file = join(folder, "escalate.ts");
  writeFileSync(
    file,
    source.replaceAll(/"\.\.\/(.*)\.js"/g, (_, name) => JSON.stringify(join(root, `src/strategies/${name}.ts`))),
  );
  STRATEGIES.push((await import(file)).escalate);
  rmSync(folder, { recursive: true });
});

function escalating(own, options) {
  const large = { name: "large", model: scriptedModel([`So ${says(42)}`]), prices: { prompt: 0, generated: 1e7 } };
  const prices = { prompt: 0, generated: 1e6 };
  return solve(QUESTION, {
    model: scriptedModel(own.map(says)),
    models: [large],
    strategy: "escalate",
    prices,
    ...options,
  });
}

test("each model is billed at its own price, on one clock", async () => {
  const { answer, model, candidates, usage } = await escalating([40, 41]);
  const [own, , large] = candidates;
  expect([answer, model, large.model]).toEqual(["42", "large", "large"]);
  expect(usage).toMatchObject({
    generatedTokens: 2 * own.tokens + large.tokens,
    chainTokens: own.tokens + large.tokens,
    cost: 2 * own.tokens + 10 * large.tokens,
    byModel: { [own.model]: { cost: 2 * own.tokens, calls: 2 }, large: { cost: 10 * large.tokens, calls: 1 } },
  });
});

test("a model that is not needed costs nothing", async () => {
  const { answer, model, usage } = await escalating([41, 41]);
  expect([answer, model === "large", usage.byModel.large?.cost ?? 0]).toEqual(["41", false, 0]);
});

test("one cap holds for both models", async () => {
  await holds(
    fc.asyncProperty(
      fc.integer({ min: 1, max: 30 }),
      fc.integer({ min: 300, max: 900 }),
      async (maxTotalTokens, maxCost) => {
        const { usage } = await escalating([40, 41], { maxTotalTokens, maxCost, maxTokens: 20 });
        expect(usage.generatedTokens).toBeLessThanOrEqual(maxTotalTokens);
        expect(usage.cost).toBeLessThanOrEqual(maxCost);
      },
    ),
  );
});

test("a missing model is refused before a token is spent", async () => {
  await expect(escalating([41], { models: [] })).rejects.toMatchObject({
    option: "strategy",
    message: expect.stringMatching(/named "large"/),
  });
});

test("replayed from one pool for each model, it gives the answers and the bill of a live run", async () => {
  const questions = sums(12);
  const small = { name: "small", model: seededModel() };
  const large = { name: "large", model: seededModel({ longest: 60 }) };
  const out = await temporaryFolder();
  await evaluated(questions, { models: [small, large], strategies: ["cons@2"], shuffles: 1 }, out);
  const { rows } = await runReplay([out], { strategies: ["escalate"], shuffles: 1 }, async () => {});
  const live = await Promise.all(
    questions.map(({ id, question }) =>
      solve(question, { model: small.model, models: [large], strategy: "escalate", seed: seedFor(0, id) }),
    ),
  );
  const mean = (figure) => expect.closeTo(live.reduce((sum, result, at) => sum + figure(result, at), 0) / live.length);
  expect(new Set(live.map(({ model }) => model)).size).toBe(2);
  expect(rows.filter(({ strategy }) => strategy === "escalate")).toMatchObject([
    {
      model: "small",
      accuracy: mean(({ answer }, at) => Number(answer === questions[at].answer)),
      tokens: mean(({ usage }) => usage.generatedTokens),
      promptTokens: mean(({ usage }) => usage.promptTokens),
      chainTokens: mean(({ usage }) => usage.chainTokens),
    },
  ]);
});

test("a model's name gives it no role", async () => {
  const models = [{ name: "generator", model: scriptedModel(["a"]) }];
  await expect(escalating([41], { models })).rejects.toMatchObject({ option: "models" });
  const tested = ["small", "critic", "generator"].map((name) => ({ name, model: watchedModel([says(100)]) }));
  await evaluated(sums(1), { models: tested, strategies: ["rci"], vote: 0, shuffles: 1 }, await temporaryFolder());
  expect(new Set(tested.map(({ model }) => model.prompts.length))).toEqual(new Set([3]));
});

test("a caller that gives up while the verifier opens fails no other", async () => {
  const { options } = await loopback({ models: ["j"] });
  const session = openSession({ ...options, verifier: "judge:j" });
  const leaving = new AbortController();
  const opening = [session.verifier({ signal: leaving.signal }), session.verifier({})];
  leaving.abort();
  expect((await Promise.allSettled(opening)).map(({ status }) => status)).toEqual(["rejected", "fulfilled"]);
});
