import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { seededModel, sums } from "../../../test/support/evaluations.js";
import { loopback } from "../../../test/support/loopback.js";
import { QUESTION, taskOf, watchedModel } from "../../../test/support/runs.js";
import { holds } from "../../../test/support/seeded.js";
import { evaluate, solve } from "../../index.js";
import { DIALECT_NAMES } from "../../models/remote/options.js";
import { replayRun } from "../../runtime/replay/replay-run.js";
import { execute } from "../../session/execute.js";
import { planChat } from "../../session/plan-chat.js";
import { openSession } from "../../session/session.js";
import { seedFor } from "../../support/digest.js";
import { randomStream } from "../../support/random.js";
import { scriptedModel } from "../../testing.js";
import { parseStrategy } from "../spec.js";
import { DEFAULT_POLICY } from "./policy.js";

const says = (answer, words = 3) => `${" w".repeat(words)} The answer is: ${answer}`;
const answering = (answers) => scriptedModel(answers.map((answer) => says(answer)));
const policyWith = (changes) => ({ version: 1, ...DEFAULT_POLICY, ...changes });
const PROSE = "This reply goes on for longer than any label would, as number";

const sampleOf = ([answer, tokens, more]) => ({
  ...{ answer, tokens, finish: "finished", scores: {}, series: {}, probes: [] },
  ...more,
});

function replay(samples, { spec = "auto", task = {} } = {}) {
  const recording = {
    task: { ...taskOf({ type: "number" }), ...task },
    samples: samples.map(sampleOf),
    promptTokens: 0,
  };
  return replayRun(recording, parseStrategy(spec).run);
}

describe("what it buys", () => {
  test("it is the default, and three samples that agree at once are enough", async () => {
    const result = await solve(QUESTION, { model: answering([42]) });
    expect(result).toMatchObject({
      strategy: "auto",
      answer: "42",
      stopReason: "confident",
      confidenceKind: "estimated",
    });
    expect(result.usage.generatedTokens).toBe(3 * result.usage.chainTokens);
    expect(result.confidence).toBeCloseTo(0.79, 2);
  });

  test("it works longest on a close vote, gives up on scattered answers, and is sure of neither", async () => {
    const close = await solve(QUESTION, { model: answering([1, 2]) });
    const scattered = await solve(QUESTION, { model: answering([...Array(64).keys()]) });
    expect(scattered.candidates.length).toBeLessThan(48);
    expect(close.candidates.length).toBe(64);
    expect([close.stopReason, scattered.stopReason]).toEqual(["done", "done"]);
    expect([close.confidence < 0.6, scattered.confidence < 0.1]).toEqual([true, true]);
  });

  test.each(["auto:effort=0", "auto@1"])("%s takes one sample, which has no confidence", async (strategy) => {
    const result = await solve(QUESTION, { model: answering([42]), strategy });
    expect(result).toMatchObject({ answer: "42", confidence: null, candidates: { length: 1 } });
  });

  test.each([{ temperature: 0 }, { strategy: "auto:temperature=0" }])("copies give no confidence: %j", async (cold) => {
    const result = await solve(QUESTION, { model: answering([42]), ...cold });
    expect(result).toMatchObject({ answer: "42", confidence: null, stopReason: "done" });
  });

  test("samples that still run when a vote is settled are cancelled, and billed up to there", async () => {
    const random = randomStream(1);
    const draw = () => [random() < 0.65 ? "1" : "2", 100 + Math.floor(50 * random())];
    const lengths = [];
    for (let question = 0; question < 30; question++) {
      const { outcome, usage } = await replay(Array.from({ length: 64 }, draw));
      expect(usage.generatedTokens).toBe(outcome.candidates.reduce((sum, { tokens }) => sum + tokens, 0));
      lengths.push(...outcome.candidates.map(({ tokens }) => tokens));
    }
    expect(Math.min(...lengths)).toBeLessThan(100);
  });

  test("a sample that is lost in a loop is replaced, live and in replay", async () => {
    const lengths = [10, 12, 900, 10, 10, 10];
    const model = scriptedModel(lengths.map((tokens) => says(42, tokens - 5)));
    const live = await solve(QUESTION, { model, strategy: "auto@6" });
    const replayed = await replay(lengths.map((tokens) => ["42", tokens]));
    for (const { candidates } of [live, replayed.outcome]) {
      expect(candidates.map(({ tokens }) => tokens)).toEqual([10, 12, 36, 10]);
    }
  });

  test("lost samples are replaced, and do not lower the confidence", async () => {
    const agreeing = Array(20).fill(["1", 10]);
    const { outcome } = await replay([[null, 0, { finish: "failed" }], ...agreeing]);
    expect(outcome.confidence).toBe((await replay(agreeing)).outcome.confidence);
  });

  test("it needs no continuation", async () => {
    const model = watchedModel([says(42), says(1, 99)], { continues: false, signals: [] });
    expect(await solve(QUESTION, { model, maxTokens: 20 })).toMatchObject({ answer: "42" });
  });

  test.each(DIALECT_NAMES)("on a server of the %s dialect, it replaces a sample that is lost", async (dialect) => {
    const server = await loopback({ dialect, fault: ({ index }) => (index === 1 ? { status: 500 } : undefined) });
    const result = await solve(QUESTION, { ...server.options, retries: 0 });
    expect(result).toMatchObject({ answer: "42", tally: [{ count: 3 }], confidenceKind: "estimated" });
    expect(result.candidates.filter(({ status }) => status === "failed")).toHaveLength(1);
  });

  test("it does the same whatever the scale of the tokens", async () => {
    const samples = fc.array(fc.tuple(fc.constantFrom("1", "2", "3", null), fc.integer({ min: 1, max: 999 })), {
      minLength: 1,
      maxLength: 40,
    });
    await holds(
      fc.asyncProperty(samples, async (drawn) => {
        // Each length its own, so that no two answers tie to within rounding.
        const scaled = (times) => replay(drawn.map(([answer, tokens], at) => [answer, times * (50 * tokens + at)]));
        const [small, large] = [await scaled(1), await scaled(64)];
        expect(large.usage.generatedTokens).toBe(64 * small.usage.generatedTokens);
        expect(large.outcome.answer).toBe(small.outcome.answer);
      }),
    );
  });
});

describe("whose vote weighs more", () => {
  const second = async (first, other) =>
    (
      await replay([
        ["1", ...first],
        ["2", ...other],
      ])
    ).outcome.answer === "2";

  test("a shorter thought, but not a shorter plain reply", async () => {
    const plain = { thinkingTokens: 0 };
    expect([await second([900], [800]), await second([900, plain], [800, plain])]).toEqual([true, false]);
  });

  test.each(["selfCertainty", "meanLogprob", "deepThinkingRatio"])("a higher %s", async (name) => {
    expect(await second([9, { scores: { [name]: 0.1 } }], [9, { scores: { [name]: 0.2 } }])).toBe(true);
  });

  test.each(["selfCertainty", "meanLogprob"])("but not a %s that a server gave another strategy", async (name) => {
    const samples = [0.1, 0.2].map((score, at) => sampleOf([String(at), 9, { scores: { [name]: score } }]));
    const recording = { task: taskOf({ type: "number" }), samples, promptTokens: 0, billsEachRequest: true };
    const { outcome } = await replayRun(recording, parseStrategy("auto").run);
    expect(outcome.tally.map(({ weight }) => weight)).toEqual([1, 1]);
  });

  test("one that a verifier trusts", async () => {
    const verifier = ({ steps }) => steps.map((step) => (step.includes("42") ? 0.9 : 0.05));
    const result = await solve(QUESTION, { model: answering([41, 41, 42]), verifier });
    expect(result).toMatchObject({ answer: "42", warnings: [] });
    expect(result.tally[0].count).toBeLessThan(result.tally[1].count);
  });

  test("the lens is paid for only where a policy says so, and a model without one is not refused", async () => {
    const lensUses = async (readsLayers, traits) => {
      const model = watchedModel([says(42)], traits);
      await solve(QUESTION, { model, policy: policyWith({ readsLayers }) });
      return model.requests.filter(({ measures }) => measures.lens).length;
    };
    expect([await lensUses(false), await lensUses(true), await lensUses(true, { signals: [] })]).toEqual([0, 3, 0]);
  });
});

describe("other kinds of answer", () => {
  test("free-form prose takes one sample, and a short free-form reply is voted on", async () => {
    const options = { strategy: "auto", answerType: "free" };
    const prose = await solve("Write.", { ...options, model: scriptedModel(({ sample }) => `${PROSE} ${sample}`) });
    expect(prose).toMatchObject({ answer: `${PROSE} 0`, confidence: null, candidates: { length: 1 }, warnings: [] });
    const label = await solve("Name it.", { ...options, model: scriptedModel(["Lyon", "Paris", "Paris", "Paris"]) });
    expect(label).toMatchObject({ answer: "Paris", confidenceKind: "estimated" });
  });

  test("a verifier picks among a few replies in prose", async () => {
    const model = scriptedModel(({ sample }) => `${PROSE} ${sample}`);
    const verifier = ({ steps }) => steps.map((step) => (step.endsWith("2") ? 0.9 : 0.1));
    const result = await solve("Write.", { strategy: "auto", answerType: "free", model, verifier });
    expect(result).toMatchObject({ answer: `${PROSE} 2`, confidence: null, candidates: { length: 3 }, warnings: [] });
  });

  test("a typed answer is settled field by field, leaving out a field of prose", async () => {
    const model = scriptedModel(({ sample }) => JSON.stringify({ why: `${PROSE} ${sample}`, age: 7 }));
    const schema = { type: "object", properties: { why: { type: "string" }, age: { type: "integer" } } };
    const result = await solve("How old?", { model, schema });
    expect(result).toMatchObject({ answer: { age: 7 }, stopReason: "confident", candidates: { length: 3 } });
  });

  test("calls of a tool are voted on, and replies in words stand together against them", async () => {
    const chat = (script) => {
      const options = { strategy: "auto", model: scriptedModel(script) };
      return execute(
        planChat([{ role: "user", content: "Hello." }], { tools: [{ name: "go" }] }, openSession(options)),
      );
    };
    const call = (to) => ({ toolCalls: [{ name: "go", arguments: `{"to":${to}}` }] });
    expect(await chat([call(1), call(2), call(2), call(2)])).toMatchObject({ answer: 'go({"to":2})' });
    expect(await chat(({ sample }) => `${PROSE} ${sample}`)).toMatchObject({
      confidence: null,
      candidates: { length: 1 },
    });
  });

  test("words that together beat a call do not take its confidence", async () => {
    const call = { toolCalls: [{ name: "go", arguments: "{}" }] };
    const options = { strategy: "auto@5", model: scriptedModel([call, "No", call, "Never", "Why"]) };
    const result = await execute(
      planChat([{ role: "user", content: "Go." }], { tools: [{ name: "go" }] }, openSession(options)),
    );
    expect(result).toMatchObject({ answer: "No", confidence: null });
  });

  test("a list of steps in prose is left out too", async () => {
    const model = scriptedModel(({ sample }) => JSON.stringify({ steps: [{ why: `${PROSE} ${sample}` }], age: 7 }));
    const schema = { type: "object", properties: { steps: { type: "array" }, age: { type: "integer" } } };
    const result = await solve("How old?", { model, schema });
    expect([result.candidates.length, result.confidence > 0.7]).toEqual([3, true]);
  });

  test.each([
    [{ type: "string" }, (text) => text],
    [{ type: "object", properties: { summary: { type: "string" } } }, (summary) => ({ summary })],
  ])("a typed answer that is all prose takes one wave, unless it repeats: %j", async (schema, wrap) => {
    const asked = (ending) =>
      solve("Sum up.", { schema, model: scriptedModel(({ sample }) => JSON.stringify(wrap(PROSE + ending(sample)))) });
    const { confidence, candidates } = await asked(String);
    expect([candidates.length, (confidence ?? 0) < 0.2]).toEqual([3, true]);
    expect(await asked(() => "")).toMatchObject({ confidenceKind: "estimated", candidates: { length: 3 } });
  });

  test("calls that hold prose take one wave, and lend their lead to no other call", async () => {
    const chat = (bodyOf) => {
      const call = ({ sample }) => ({
        toolCalls: [{ name: "send", arguments: JSON.stringify({ body: bodyOf(sample) }) }],
      });
      const options = { strategy: "auto", model: scriptedModel(call) };
      return execute(
        planChat([{ role: "user", content: "Write." }], { tools: [{ name: "send" }] }, openSession(options)),
      );
    };
    const { confidence, candidates } = await chat((sample) => PROSE + sample);
    expect([candidates.length, confidence < 0.2]).toEqual([3, true]);
    expect((await chat((sample) => (sample < 2 ? "Hi" : PROSE + sample))).confidence).toBeLessThan(0.5);
  });

  test("an answer that its key bars does not vote", async () => {
    const task = { prepareKey: async (answer) => answer !== "1" };
    const { outcome } = await replay(
      [..."1121212122"].map((answer) => [answer, 9]),
      { task },
    );
    expect(outcome.tally.map(({ answer }) => answer)).toEqual(["2"]);
  });
});

describe("a policy", () => {
  const policy = policyWith({ effort: 1, samples: 5 });
  const taken = async (strategy) => (await solve(QUESTION, { model: answering([1, 2]), policy, strategy })).candidates;

  test("sets what the spec leaves open", async () => {
    expect([await taken(), await taken("auto@7"), await taken("auto:effort=0")].map(({ length }) => length)).toEqual([
      5, 7, 1,
    ]);
  });

  test("that was tuned with a verifier says when it has none", async () => {
    const tuned = policyWith({ confidence: { ...DEFAULT_POLICY.confidence, verifier: 0.5 } });
    const warningsWith = async (verifier) =>
      (await solve(QUESTION, { model: answering([1]), policy: tuned, verifier })).warnings;
    expect(await warningsWith()).toEqual([expect.stringContaining("tuned with a verifier")]);
    expect(await warningsWith(({ steps }) => steps.map(() => 1))).toEqual([]);
  });

  test("is not passed over in silence", async () => {
    const { warnings } = await solve(QUESTION, { model: answering([1]), policy, strategy: "cons@2" });
    expect(warnings).toEqual(["cons@2 does not follow this policy. Try auto."]);
    await expect(evaluate(sums(1), { policy, strategies: ["cons@2"] })).rejects.toThrow(/policy is for auto/);
  });
});

test("replay and live agree on the answer, the bill and the confidence, with every signal", async () => {
  const [{ id, question, answer }] = sums(1);
  const settings = fc.record({
    seed: fc.nat(1e6),
    maxTokens: fc.constantFrom(40, 200),
    verifier: fc.constantFrom(undefined, ({ steps }) => steps.map((step) => (step.length % 10) / 10)),
    policy: fc.record({ readsLayers: fc.boolean(), effort: fc.constantFrom(0.2, 0.5, 0.9) }).map(policyWith),
  });
  await holds(
    fc.asyncProperty(settings, fc.constantFrom(undefined, "template"), async (options, thinking) => {
      const model = seededModel({ thinking, longest: 70 });
      const comparing = { ...options, models: [model], strategies: ["auto@20"], shuffles: 1 };
      const [row] = (await evaluate([{ id, question, answer }], comparing)).rows;
      const live = await solve(question, { ...options, model, strategy: "auto@20", seed: seedFor(options.seed, id) });
      const { generatedTokens: tokens, chainTokens, promptTokens } = live.usage;
      const accuracy = Number(live.answer === answer);
      expect(row).toMatchObject({ secondsEstimated: true, accuracy, tokens, chainTokens, promptTokens });
      expect(row.calibrationError).toBeCloseTo(Math.abs(live.confidence - accuracy), 2);
    }),
    60,
  );
});
