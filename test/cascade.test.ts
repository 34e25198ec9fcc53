/** The strategy `cascade`, at every door. */
import { join } from "node:path";
import { generateText, streamText, wrapLanguageModel } from "ai";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createThinkfold, thinkfoldMiddleware } from "../src/ai-sdk/index.js";
import { evaluate, solve } from "../src/index.js";
import { policyOf } from "../src/session/policy-file.js";
import { scriptedModel } from "../src/testing.js";
import { loopback } from "./support/loopback.js";
import { holds } from "./support/seeded.js";
import { chunksOf, joined, startServing } from "./support/served.js";

const QUESTION = "What is 6 times 7?";
const says = (answer, chance = 1) => [
  { text: "The answer is:", logprob: -0.1 },
  { text: ` ${answer}`, logprob: Math.log(chance) },
];
const named = (name, script, price = 1) => ({
  name,
  model: scriptedModel(script),
  prices: { prompt: 0, generated: 1e6 * price },
});
const policy = (stages, more = {}) => ({ version: 3, stages, ...more });
const PAIR = [{ model: "small", accept: { probability: 0.9 } }, { model: "large" }];

function asking(small, options = {}, stages = PAIR, large = [says(42)]) {
  const models = [named("small", small), named("large", large, 10)];
  return { models, result: solve(QUESTION, { models, policy: policy(stages), ...options }) };
}

test("a stage that is sure answers, and the later model is never called", async () => {
  const { models, result } = asking([says(41, 0.95)]);
  expect(await result).toMatchObject({ answer: "41", model: "small", stage: 1, strategy: "cascade", warnings: [] });
  expect(Object.keys((await result).usage.byModel)).toEqual(["small"]);
  expect(models[1].model.generatedTokens).toBe(0);
});

test("one that is not hands on, and each model is billed at its own price", async () => {
  const { answer, model, stage, stages, usage, candidates } = await asking([says(41, 0.5)]).result;
  expect([answer, model, stage]).toEqual(["42", "large", 2]);
  expect(stages).toMatchObject([
    { model: "small", answer: "41", ending: "unsure", sureness: { probability: 0.5 }, accept: { probability: 0.9 } },
    { model: "large", ending: "answered" },
  ]);
  expect(usage).toMatchObject({ cost: 33, chainTokens: 6, byModel: { small: { cost: 3 }, large: { cost: 30 } } });
  expect(candidates.map(({ status }) => status)).toEqual(["dropped", "finished"]);
});

test("a model with no logprobs is never sure by them, and says so", async () => {
  const { stage, warnings } = await asking(["The answer is: 41"]).result;
  expect([stage, warnings]).toEqual([2, [expect.stringMatching(/Stage 1 handed on.*no probability/)]]);
});

test("a vote keeps the samples of a smaller one, and draws those that it would alone", async () => {
  const reply = ({ seed }) => `The answer is: ${seed % 3}`;
  const { options } = await loopback({ dialect: "ollama", reply });
  const stages = [{ strategy: "cons@2", accept: { agreement: 1 } }, { strategy: "cons@7" }];
  const stagesSeen = new Set();
  for (let seed = 0; seed < 8; seed++) {
    const staged = await solve(QUESTION, { ...options, seed, policy: policy(stages) });
    const alone = await solve(QUESTION, { ...options, seed, strategy: staged.stage === 1 ? "cons@2" : "cons@7" });
    expect([staged.tally, staged.usage.generatedTokens]).toEqual([alone.tally, alone.usage.generatedTokens]);
    expect(staged.candidates).toHaveLength(alone.candidates.length);
    stagesSeen.add(staged.stage);
  }
  expect(stagesSeen.size).toBe(2);
});

test("at temperature 0 agreement is no sign of anything", async () => {
  const stages = [{ model: "small", strategy: "cons@2", accept: { agreement: 1 } }, PAIR[1]];
  expect((await asking([says(41)], {}, stages).result).stage).toBe(1);
  expect((await asking([says(41)], { temperature: 0 }, stages).result).stage).toBe(2);
  const byShare = [{ ...stages[0], accept: { confidence: 1 } }, PAIR[1]];
  expect((await asking([says(41)], { temperature: 0 }, byShare).result).stage).toBe(2);
});

test.each([
  ["41.0", 2],
  ["40", 3],
])("models that must agree: 41 and %s end at stage %i", async (second, stage) => {
  const models = [named("a", [says(41)]), named("b", [says(second)]), named("c", [says(42)])];
  const stages = [{ model: "a" }, { model: "b", accept: { earlier: 1 } }, { model: "c" }];
  expect((await solve(QUESTION, { models, policy: policy(stages) })).stage).toBe(stage);
});

test.each([
  [0.9, 1],
  [0.2, 2],
])("a verifier's score of %d ends at stage %i", async (score, stage) => {
  const stages = [{ model: "small", strategy: "best-of@1", accept: { verifier: 0.8 } }, PAIR[1]];
  const verifier = ({ steps }) => steps.map(() => score);
  expect((await asking([says(41)], { verifier }, stages).result).stage).toBe(stage);
});

test("a record is compared as a whole", async () => {
  const schema = { type: "object", properties: { a: { type: "number" }, b: { type: "number" } }, required: ["a", "b"] };
  const stages = [{ model: "small", strategy: "cons@2", accept: { agreement: 1 } }, PAIR[1]];
  const answerOf = async (second) =>
    (await asking(['{"a":1,"b":2}', second], { schema }, stages, ['{"a":9,"b":9}']).result).answer;
  expect(await answerOf('{"b":2,"a":1}')).toEqual({ a: 1, b: 2 });
  expect(await answerOf('{"a":1,"b":3}')).toEqual({ a: 9, b: 9 });
});

describe("an outage", () => {
  const broken = async (fault) => {
    const { options } = await loopback({ dialect: "vllm", reply: "So then the answer is: 41", fault: () => fault });
    return { ...options, model: options.model ?? "", retries: 0 };
  };

  test.each([{ status: 503 }, { status: 401 }, { after: 3, how: "reset" }])(
    "of %j hands on, and is billed",
    async (fault) => {
      const models = [{ ...(await broken(fault)), name: "small" }, named("large", [says(42)])];
      const { answer, stages, warnings, usage } = await solve(QUESTION, { models, policy: policy(PAIR) });
      expect([answer, stages[0].ending]).toEqual(["42", "failed"]);
      expect(warnings).toEqual([expect.stringMatching(/^Stage 1 handed on, as small failed/)]);
      expect(usage.byModel.small.generatedTokens > 0).toBe("after" in fault);
      // Only one of the two has prices.
      expect(usage.cost).toBeUndefined();
    },
  );

  test("of some of a vote's samples hands on, however well the others agree", async () => {
    let calls = 0;
    const fault = () => (++calls === 3 ? { after: 1, how: "reset" } : undefined);
    const { options } = await loopback({ dialect: "ollama", reply: "So then the answer is: 41", fault });
    const models = [{ ...options, model: options.model ?? "", name: "small", retries: 0 }, named("large", [says(42)])];
    const stages = [{ model: "small", strategy: "cons@4", accept: { agreement: 1 } }, PAIR[1]];
    expect(await solve(QUESTION, { models, policy: policy(stages) })).toMatchObject({
      answer: "42",
      stages: [{ answer: "41", ending: "failed" }, { ending: "answered" }],
      warnings: [expect.stringMatching(/small lost some of its samples/)],
    });
  });

  test("in an evaluation fails the question, so that it is tried again and is not in the cascade's cost", async () => {
    const models = [named("large", [says(42)]), { ...(await broken({ status: 503 })), name: "small" }];
    const options = { models, policy: policy(PAIR), strategies: ["cascade"], concurrency: 1 };
    const { rows } = await evaluate([{ question: QUESTION, answer: "42" }], options);
    expect(rows).toMatchObject([{ strategy: "cascade", questions: 0, failed: 1 }]);
  });

  test("of the last stage is an error, and only for the questions that reach it", async () => {
    const large = { ...(await broken({ status: 503 })), name: "large" };
    const ask = (chance) =>
      solve(QUESTION, { models: [named("small", [says(41, chance)]), large], policy: policy(PAIR) });
    expect(await ask(0.99)).toMatchObject({ answer: "41", warnings: [] });
    await expect(ask(0.5)).rejects.toMatchObject({ code: "upstream-failed" });
  });
});

test("one cap holds for all the stages, and an unsure answer that it leaves says so", async () => {
  const long = (answer, chance) =>
    [..."abcdef"].map((text) => ({ text: `${text} `, logprob: -1 })).concat(says(answer, chance));
  const endings = new Set();
  await holds(
    fc.asyncProperty(
      fc.integer({ min: 1, max: 40 }),
      fc.integer({ min: 1, max: 200 }),
      async (maxTotalTokens, maxCost) => {
        const { models, result } = asking([long(41, 0.5)], { maxTotalTokens, maxCost, maxTokens: 20 }, PAIR, [
          long(42),
        ]);
        const { usage, answer, stopReason, warnings } = await result;
        expect(usage.generatedTokens).toBe(models[0].model.generatedTokens + models[1].model.generatedTokens);
        expect(usage.generatedTokens).toBeLessThanOrEqual(maxTotalTokens);
        expect(usage.cost).toBeLessThanOrEqual(maxCost);
        if (answer === "41")
          expect([stopReason, warnings.join()]).toEqual([
            expect.stringMatching(/limit/),
            expect.stringMatching(/not sure/),
          ]);
        endings.add(answer);
      },
    ),
  );
  expect([...endings]).toEqual(expect.arrayContaining(["41", "42"]));
});

test("events are those of one run", async () => {
  const events = [];
  const { usage } = await asking([says(41, 0.5)], { onEvent: (event) => events.push(event) }).result;
  const of = (type) => events.filter((event) => event.type === type);
  expect(of("start")).toMatchObject([{ strategy: "cascade" }]);
  expect(of("cascade").map(({ model }) => model)).toEqual(["small", "large"]);
  expect(new Set(of("extend").map(({ branch }) => branch)).size).toBe(2);
  expect(of("token").map(({ generatedTokens }) => generatedTokens)).toEqual([1, 2, 3, 4, 5, 6]);
  expect(usage.generatedTokens).toBe(6);
});

describe("a tuned policy", () => {
  const tuned = (more, options) =>
    solve("Where is my parcel?", {
      models: [named("small", [says("shipping")]), named("large", [says("billing")])],
      policy: policy(PAIR, more),
      ...options,
    });
  const labelled = {
    settings: { choices: ["billing", "shipping"], temperature: 0.3 },
    tasks: ["choices: billing, shipping"],
  };

  test("brings the options that it was tuned with", async () => {
    expect(await tuned(labelled)).toMatchObject({ answer: "shipping", stage: 1, warnings: [] });
    expect((await tuned(labelled, { temperature: 1 })).warnings).toEqual([
      expect.stringMatching(/another temperature/),
    ]);
  });

  test("warns of a setting that its run did not have, unless it only keeps the reference", async () => {
    const system = "Be brief.";
    expect((await tuned(labelled, { system })).warnings).toEqual([expect.stringMatching(/another system/)]);
    expect((await tuned({ ...labelled, stages: [PAIR[1]] }, { system })).warnings).toEqual([]);
  });

  test("leaves another kind of answer to its last stage", async () => {
    const { stage, usage, warnings } = await tuned(labelled, { choices: ["billing", "refunds"] });
    expect([stage, Object.keys(usage.byModel)]).toEqual([2, ["large"]]);
    expect(warnings).toEqual([expect.stringMatching(/another kind/)]);
  });

  test("refuses another model under a stage's name, and a model that is no stage's", async () => {
    await expect(tuned({ models: { small: "gpt-4o-mini" } })).rejects.toThrow(/tuned when "small" was "gpt-4o-mini"/);
    await expect(tuned({}, { model: scriptedModel(["x"]) })).rejects.toThrow(/models are "small", "large"/);
    await expect(tuned({}, { models: [] })).rejects.toThrow(/nothing says where that is/);
  });

  test.each([
    [0.99, false],
    [0.91, true],
  ])("marks an answer of the probability %d for review: %s", async (chance, needsReview) => {
    const stages = [{ ...PAIR[0], confidence: { base: 0, probability: 1 } }, PAIR[1]];
    const { result } = asking([says(41, chance)], { policy: policy(stages, { reviewBelow: 0.95 }) });
    expect(await result).toMatchObject({
      needsReview,
      confidence: expect.closeTo(chance),
      confidenceKind: "calibrated",
    });
  });
});

test.each([
  [[], /wrong "stages"/],
  [[{ modle: "a" }], /unknown field "stages.0.modle"/],
  [[{ accept: { probability: 90 } }, { model: "b" }], /wrong "stages.0.accept.probability"/],
  [[{ strategy: "cosn" }], /stage 1: There is no strategy/],
  [[{ strategy: "cascade" }], /stage 1/],
  [[{ strategy: "rci" }], /cannot be a stage/],
  [[{ model: "a" }, { model: "b" }], /stage 1 has no accept/],
  [[{ accept: { probability: 0.5 } }], /is the last/],
  [[{ accept: { agreement: 1 } }, { model: "b" }], /needs two samples/],
  [[{ strategy: "cons@4", accept: { agreement: 1 } }, { strategy: "cons@2" }], /no more samples/],
])("the stages %j are refused", (stages, message) => {
  expect(() => policyOf(policy(stages))).toThrow(message);
});

test.each([
  [0.999, { answer: "41", confidence: expect.closeTo(0.999, 6), needsReview: false }],
  [0.9, { answer: "42", confidence: expect.closeTo(0.731059, 6), needsReview: true }],
])("the frozen policy of version 3 decides as it did at a probability of %d", async (chance, expected) => {
  const policy = join(import.meta.dirname, "fixtures/policy-v3-cascade.json");
  expect(await asking([says(41, chance)], { policy }).result).toMatchObject(expected);
});

test("cascade without a policy is refused", async () => {
  await expect(solve(QUESTION, { model: scriptedModel(["x"]), strategy: "cascade" })).rejects.toThrow(/from a policy/);
});

describe("behind serve", () => {
  const serving = (small, stages = PAIR, more = {}, large = [says(42)]) =>
    startServing({
      models: [named("large", large, 10), named("small", small)],
      options: { policy: policy(stages, more) },
    });

  test("it stands in for its last model, and for no other", async () => {
    const { chat, send } = await serving([says(41)]);
    for (const model of ["large", "cascade", undefined])
      expect((await chat({ model })).json.thinkfold).toMatchObject({ strategy: "cascade", model: "small", stage: 1 });
    expect((await chat({ model: "none/large" })).json.thinkfold).toMatchObject({ strategy: "none", model: "large" });
    expect((await chat({ model: "small" })).json.thinkfold.strategy).toBe("none");
    const ids = (await send("/v1/models")).json.data.map(({ id }) => id);
    expect(ids.filter((id) => id.startsWith("cascade"))).toEqual(["cascade/large"]);
  });

  test("a stream holds only the stage that answered", async () => {
    const { chat } = await serving([says(41, 0.5)]);
    expect(joined(chunksOf((await chat({ stream: true })).body))).toBe("The answer is: 42");
  });

  test("tool calls go by their agreement", async () => {
    const calling = (city) => ({ toolCalls: [{ name: "weather", arguments: JSON.stringify({ city }) }] });
    const tools = [{ type: "function", function: { name: "weather", parameters: { type: "object" } } }];
    const stages = [{ model: "small", strategy: "cons@2", accept: { agreement: 1 } }, PAIR[1]];
    for (const [second, city] of [
      ["Oslo", "Oslo"],
      ["Rome", "Bergen"],
    ]) {
      const { chat } = await serving([calling("Oslo"), calling(second)], stages, {}, [calling("Bergen")]);
      const [call] = (await chat({ tools })).json.choices[0].message.tool_calls;
      expect(JSON.parse(call.function.arguments)).toEqual({ city });
    }
  });

  test("a question is asked as those of the certificate were", async () => {
    for (const asIs of [true, false]) {
      const prompts = [];
      const small = ({ messages }) => prompts.push(messages.at(-1).content) && says(41);
      const { chat } = await serving(small, PAIR, { tasks: ["math"], settings: { asIs } });
      expect((await chat()).json.thinkfold.stage).toBe(1);
      expect(prompts[0] === QUESTION).toBe(asIs);
    }
  });
});

test("the model may be named as the policy names it, in solve() and in the AI SDK's provider", async () => {
  const { models, result } = asking([says(41, 0.5)], { model: "large" });
  expect(await result).toMatchObject({ answer: "42", model: "large" });
  const model = createThinkfold({ models, policy: policy(PAIR) })("large");
  expect((await generateText({ model, prompt: QUESTION })).text).toBe("The answer is: 42");
  expect(await streamText({ model, prompt: QUESTION }).text).toBe("The answer is: 42");
});

test("in the AI SDK's middleware, the wrapped model is the stage of its name", async () => {
  const reply = { content: [{ type: "text", text: "The answer is: 42" }], warnings: [] };
  const usage = { inputTokens: { total: 9 }, outputTokens: { total: 4 } };
  const doGenerate = async () => ({ ...reply, usage, finishReason: { unified: "stop" } });
  const model = { specificationVersion: "v3", provider: "test", modelId: "large", supportedUrls: {}, doGenerate };
  for (const [chance, text] of [
    [0.99, "The answer is: 41"],
    [0.5, "The answer is: 42"],
  ]) {
    const middleware = thinkfoldMiddleware({ models: [named("small", [says(41, chance)])], policy: policy(PAIR) });
    expect((await generateText({ model: wrapLanguageModel({ model, middleware }), prompt: QUESTION })).text).toBe(text);
  }
});
