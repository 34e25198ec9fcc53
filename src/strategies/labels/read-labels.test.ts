import { describe, expect, test } from "vitest";
import { loopback } from "../../../test/support/loopback.js";
import { openTinyEngine } from "../../../test/support/real-engine.js";
import { CHAT, startServing } from "../../../test/support/served.js";
import { solve } from "../../session/solve.js";

const QUESTION = "Is it late?";
const DIRECT = { strategy: "direct", choices: ["yes", "no"], examples: false } as const;
const total = (values) => values.reduce((a, b) => a + b, 0);

describe("on the embedded model", () => {
  test("the distribution is read whatever the seed and the temperature, and every pass is billed", async () => {
    const { model, stats, openBranches } = await openTinyEngine();
    const options = { ...DIRECT, model, choices: ["bill", "billing", "退款", "ship"] };
    const result = await solve(QUESTION, { ...options, temperature: 0, seed: 1 });
    const { distribution, answer, confidence, usage } = result;
    expect(Object.keys(distribution)).toEqual(options.choices);
    expect(total(Object.values(distribution))).toBeCloseTo(1, 9);
    expect(confidence).toBe(Math.max(...Object.values(distribution)));
    expect(result).toMatchObject({ confidence: distribution[answer], confidenceKind: "estimated", warnings: [] });
    expect(result.candidates).toMatchObject([
      { answer, tokens: usage.generatedTokens, scores: { answerLogprob: Math.log(confidence) } },
    ]);
    const { sampledTokens, decodedTokens } = await stats();
    expect(sampledTokens).toBeGreaterThan(1);
    expect([usage.generatedTokens, usage.promptTokens]).toEqual([sampledTokens, decodedTokens]);
    expect((await solve(QUESTION, { ...options, seed: 2 })).confidence).toBeCloseTo(confidence, 2);
    await expect.poll(openBranches).toBe(0);
  });

  test.each([{ maxTotalTokens: 2 }, { maxTokens: 2 }])("%o holds", async (cap) => {
    const { model } = await openTinyEngine();
    const { usage } = await solve(QUESTION, { ...DIRECT, model, ...cap });
    expect(usage.generatedTokens).toBe(2);
  });
});

describe("on a server", () => {
  /** The loopback's nth likeliest token has the logprob -n, and all but the first are "t1", "t2" and so on. */
  const choices = ["yes", "t1", "t2"];
  const weights = [1, Math.exp(-1), Math.exp(-2)];

  test.each([
    ["vllm", " yes"],
    ["llama.cpp", " yes"],
    ["ollama", " yes"],
    ["generic", "The answer is: yes"],
    ["generic", "Yes."],
  ] as const)("one request to %s, which writes %j, gives the distribution", async (dialect, reply) => {
    const { options, asked } = await loopback({ dialect, reply, models: ["m"] });
    const result = await solve(QUESTION, { ...DIRECT, ...options, model: "m", choices });
    const expected = choices.map((label, at) => [label, expect.closeTo(weights[at] / total(weights), 9)]);
    expect(result).toMatchObject({ answer: "yes", confidenceKind: "estimated", warnings: [] });
    expect(result.distribution).toEqual(Object.fromEntries(expected));
    expect(asked).toHaveLength(1);
  });

  test.each([
    ["ignores the field", { dialect: "openai", ignores: ["logprobs"] }],
    ["is known to have none", { dialect: "anthropic" }],
    ["refuses the field", { fault: ({ body }) => body.logprobs && { status: 403 } }],
  ] as const)("one that %s gives a sampled answer, no confidence and a warning", async (_, script) => {
    const { options } = await loopback({ ...script, reply: "The answer is: no" });
    const result = await solve(QUESTION, { ...DIRECT, ...options, model: "m" });
    expect(result).toMatchObject({ answer: "no", confidence: null, candidates: [{ scores: {} }] });
    expect(result).not.toHaveProperty("distribution");
    expect(result.warnings).toEqual([expect.stringMatching(/^m gave no logprobs, so direct took one sampled answer/)]);
  });

  test.each([false, true])("serve returns the distribution, with stream %s", async (stream) => {
    const { options } = await loopback({ reply: "yes", models: ["m"] });
    const { send } = await startServing({ upstream: { name: "upstream", ...options } });
    const messages = [{ role: "user", content: QUESTION }];
    const { body } = await send(CHAT, { model: "direct/m", messages, stream, thinkfold: { choices } });
    expect(body).toMatch(/"distribution":\{"yes":0\.665\d*,"t1":0\.244\d*,"t2":0\.090\d*\}/);
  });

  test("with no choice among the likeliest tokens, no probability is made up", async () => {
    const { options } = await loopback({ dialect: "openai", reply: "Who knows" });
    const result = await solve(QUESTION, { ...DIRECT, ...options, model: "m" });
    expect(result).toMatchObject({ answer: null, confidence: null });
    expect(result).not.toHaveProperty("distribution");
    expect(result.warnings.join()).toMatch(/listed no choice among its likeliest tokens/);
  });

  test.each([
    [5, "top_logprobs must be at most 5", [20, 5, 5]],
    [0, "Bad request", [20, 5, undefined, undefined]],
  ])("one that takes %i alternatives is asked for fewer, once", async (most, message, sent) => {
    const refusal = { status: 400, body: JSON.stringify({ error: { message } }) };
    const fault = ({ body }) => (body.top_logprobs > most ? refusal : undefined);
    const { options, asked } = await loopback({ reply: "no", fault });
    for (const question of [QUESTION, "And now?"]) {
      const { answer, distribution } = await solve(question, { ...DIRECT, ...options, model: "m" });
      expect([answer, distribution !== undefined]).toEqual(["no", most > 0]);
    }
    expect(asked.map(({ body }) => body.top_logprobs)).toEqual(sent);
  });

  test("a refusal of something else is still the error, and costs later questions no logprobs", async () => {
    const fault = ({ body }) => (JSON.stringify(body).includes("Bad?") ? { status: 400 } : undefined);
    const { options } = await loopback({ reply: "no", fault });
    await expect(solve("Bad?", { ...DIRECT, ...options, model: "m" })).rejects.toThrow(/unwell/);
    expect((await solve(QUESTION, { ...DIRECT, ...options, model: "m" })).distribution).toHaveProperty("no");
  });
});
