import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { evaluated, seededModel, sums } from "../../test/support/evaluations.js";
import { loopback } from "../../test/support/loopback.js";
import { temporaryFolder } from "../../test/support/tiny-files.js";
import { ScriptedModel } from "../models/scripted.js";
import { handleFor } from "../session/handles.js";
import { bareNames } from "../session/named-model.js";
import { plan, taskOf } from "../session/plan.js";
import { planChat } from "../session/plan-chat.js";
import { taskNameOf } from "../session/policy-fit.js";
import { openSession } from "../session/session.js";
import { ResultCache } from "../storage/result-cache.js";
import { UpstreamError } from "../support/errors.js";
import { loadData } from "./plan/load-data.js";
import { worstBill } from "./plan/worst-bill.js";
import { questionIn, withRecordings } from "./pools/recorded.js";
import { withTrueAccuracy } from "./results/agreement.js";
import { runReplay } from "./run-replay.js";
import { readReport } from "./store/stored-report.js";

function model(name, script) {
  const prompts = [];
  const scripted = new ScriptedModel((context) => {
    prompts.push(context.prompt);
    return script(context);
  });
  return handleFor(scripted, { name, prompts });
}

const numberIn = ({ messages }) => Number(/\d+/.exec(messages.findLast(({ role }) => role === "user").content)[0]);
const large = () => model("large", (asked) => `It is ${numberIn(asked) + 100}.`);
/** It spells its answers another way, and differs on every fourth question. */
const small = () => model("small", (asked) => `${numberIn(asked) + (numberIn(asked) % 4 ? 100 : 0)}.0`);
const unlabelled = (count) => sums(count).map(({ answer, ...row }) => row);
const pair = (more = {}) => ({ models: [small(), large()], strategies: undefined, match: "large", ...more });
const run = async (data, options, out?) => evaluated(data, options, out ?? (await temporaryFolder()));
const names = ({ rows }) => rows.map(({ strategy, model }) => `${strategy}/${model}`);
const settingsIn = (out) => JSON.parse(readFileSync(join(out, "run.json"), "utf8")).settings;

test("with no gold answers, rows are ranked by agreement, and none has an accuracy", async () => {
  const [options, out] = [pair(), await temporaryFolder()];
  const summary = await run(unlabelled(8), options, out);
  expect(summary.match).toEqual({ model: "large", strategy: "single", measure: "agreement" });
  expect(names(summary)).toEqual(["single/small", "cons@2/small", "single/large"]);
  expect(summary.rows.map(({ agreement }) => agreement.value)).toEqual([0.75, 0.75, 1]);
  expect(summary.rows[0].agreement.low).toBeLessThan(0.5);
  expect(summary.rows[2]).toMatchObject({ agreement: { low: 1, high: 1 }, confidenceKind: null });
  expect(withTrueAccuracy(summary).rows.map(({ accuracy }) => accuracy)).toEqual([null, null, null]);
  expect(summary.warnings.join()).toContain('there are none for "small", "large"');
  expect(options.models.map(({ prompts }) => prompts.length)).toEqual([16, 8]);
  expect(options.models[1].prompts[0].messages).toEqual([{ role: "user", content: "What is 0 plus 100?" }]);
  expect(settingsIn(out).asIs).toBe(true);

  const again = pair();
  expect((await run(unlabelled(8), again, out)).rows).toEqual(summary.rows);
  expect(again.models.flatMap(({ prompts }) => prompts)).toEqual([]);
  expect((await readReport([out])).summary).toEqual(summary);
  await expect(run(sums(8), pair({ match: undefined }), out)).rejects.toThrow("as --match sends them");
});

test("a replay of such a run needs a reference too, which may be another", async () => {
  const out = await temporaryFolder();
  await run(unlabelled(8), pair(), out);
  const replayed = (options) => runReplay([out], options, async () => {});
  await expect(replayed({ strategies: ["single"] })).rejects.toThrow("has no gold answers");
  const summary = await replayed({ match: "cons@2/small" });
  expect(summary.match).toEqual({ model: "small", strategy: "cons@2", measure: "agreement" });
  expect(names(summary)).toEqual(["single/large", "single/small", "cons@2/small"]);
  expect(summary.rows.map(({ agreement }) => agreement.value)).toEqual([0.75, 1, 1]);
  expect(summary.warnings.join()).not.toContain("left out");
});

test("gold answers rank the rows where every question has one, and are kept apart where some do", async () => {
  const wrong = sums(8).map((row, index) => (index === 1 ? { ...row, answer: "7" } : row));
  const all = await run(wrong, pair());
  expect(all.match.measure).toBe("accuracy");
  expect(all.rows.map((row) => [row.accuracy, row.agreement.value])).toEqual([
    [5 / 8, 0.75],
    [5 / 8, 0.75],
    [7 / 8, 1],
  ]);
  const some = withTrueAccuracy(await run([...wrong.slice(0, 2), ...unlabelled(8).slice(2)], pair()));
  expect(some.rows[2]).toMatchObject({ accuracy: 0.5, goldAccuracy: { questions: 2 }, agreement: { value: 1 } });
  expect(some.warnings.join()).toContain("Only 2 of 8 questions have a gold answer");
});

test("shards add up to the whole run, even where one holds every gold answer", async () => {
  const data = [...sums(1), ...unlabelled(6).slice(1)];
  const folders = [await temporaryFolder(), await temporaryFolder()];
  for (const [index, out] of folders.entries()) await run(data, pair({ shard: `${index + 1}/2` }), out);
  const agreements = ({ rows }) => rows.map(({ agreement, goldAccuracy }) => [agreement, goldAccuracy]);
  expect(agreements((await readReport(folders)).summary)).toEqual(agreements(await run(data, pair())));
});

test("an outage of the reference fails the question, costs the others nothing, and is tried again", async () => {
  const out = await temporaryFolder();
  const down = (question) => {
    if (question.includes("is 1 ")) throw new UpstreamError(503, "It is down.");
  };
  const options = pair({ models: [small(), seededModel({ name: "large", fails: down })] });
  const first = await run(unlabelled(3), options, out);
  expect(first.rows.map(({ questions, failed }) => [questions, failed])).toEqual(Array(3).fill([2, 1]));
  expect(first.warnings.join()).toContain("The reference failed");
  expect(options.models[0].prompts).toHaveLength(4);
  const second = await run(unlabelled(3), pair({ models: [small(), seededModel({ name: "large" })] }), out);
  expect(second.rows.map(({ failed }) => failed)).toEqual([0, 0, 0]);
});

describe("the strategies", () => {
  const one = { models: [large()] };
  test.each([
    [{ ...one, match: "cons@8/large" }, ["single/large", "cons@2/large", "cons@4/large", "cons@8/large"]],
    [{ ...one, match: "greedy/large" }, ["greedy/large"]],
    [{ match: "greedy/large" }, ["single/small", "cons@2/small", "greedy/large"]],
    [{ strategies: ["cons@3"] }, ["cons@3/small", "single/small", "cons@3/large", "single/large"]],
    [{ strategies: ["cons@3"], match: "CONS@3/large" }, ["cons@3/small", "cons@3/large"]],
    [{ thinking: true }, ["single/small", "cons@2/small", "no-think/small", "single/large", "no-think/large"]],
    [{ choices: ["100", "0"] }, ["single/small", "cons@2/small", "direct/small", "single/large", "direct/large"]],
  ])("case %#", async (options, expected) => {
    expect(names(await run(unlabelled(1), pair(options)))).toEqual(expected);
  });

  test("a vote as the reference is its first samples, whatever the shuffles", async () => {
    const voter = model("voter", ({ sample }) => ["1", "2", "1", "2", "2", "2"][sample]);
    const options = { models: [voter], strategies: ["single", "cons@6"], match: "cons@3/voter", shuffles: 64 };
    const { rows, warnings } = await run(unlabelled(1), options);
    expect(rows.map(({ agreement }) => agreement.value)).toEqual([expect.closeTo(1 / 3, 0.6), 0, 1]);
    expect(warnings.join()).toContain("single, cons@6 are partly the reference's own");
  });

  test.each([
    ["huge", 'the models are "small", "large"'],
    ["pass@4/large", "cannot be the reference"],
    ["nonsense/large", "nonsense"],
  ])("the reference %s is refused", async (match, message) => {
    await expect(run(unlabelled(1), pair({ match }))).rejects.toThrow(message);
  });
});

test("a named answer type keeps its instruction, so an earlier run's samples serve", async () => {
  const out = await temporaryFolder();
  await run(sums(2), pair({ match: undefined, strategies: ["cons@2"], answerType: "number" }), out);
  const options = pair({ answerType: "number" });
  await run(sums(2), options, out);
  expect([options.models.flatMap(({ prompts }) => prompts), settingsIn(out).asIs]).toEqual([[], undefined]);
});

test("a server is asked for logprobs, and the worst bill is of each model's own strategies", async () => {
  const { options: server, asked } = await loopback({ dialect: "vllm" });
  const options = { ...server, model: undefined, models: ["a", "b"], match: "b", maxTokens: 64 };
  await run(unlabelled(1), { ...options, strategies: undefined });
  expect(asked.map(({ body }) => [body.model, body.logprobs])).toEqual([..."baa"].map((name) => [name, true]));
  const billOf = async (all) => worstBill(await loadData(unlabelled(2), all), all, bareNames(all));
  expect((await billOf(options)).rows.map((row) => row.generatedTokens)).toEqual([256, 128]);
  expect(await billOf({ ...options, maxTokens: undefined })).toMatchObject({
    kind: "estimate",
    generatedTokens: 6 * 16_384,
  });
});

describe("requests", () => {
  const parameters = { type: "object", properties: { city: { type: "string" }, days: { type: "number" } } };
  const tools = [{ type: "function", function: { name: "weather", parameters } }];
  const call = { id: "c1", type: "function", function: { name: "weather", arguments: '{"city":"Oslo"}' } };
  const user = (content) => ({ role: "user", content });
  const schema = { type: "object", properties: { a: { type: "number" }, b: { type: "number" } } };
  const rows = [
    { id: "call", messages: [user(" Weather?\r\n")], tools, tool_choice: "required", stop: "END" },
    {
      id: "result",
      messages: [
        user("Warm?"),
        { role: "assistant", content: null, tool_calls: [call] },
        { role: "tool", tool_call_id: "c1", content: "3" },
      ],
      tools,
    },
    {
      id: "json",
      messages: [user("Sizes?")],
      response_format: { type: "json_schema", json_schema: { name: "s", schema } },
    },
    { id: "choice", messages: [user("Team?")], thinkfold: { choices: ["billing", "shipping"] } },
    { id: "title", messages: [user("Which book?")] },
  ];
  const calling = (written) => ({ toolCalls: [{ name: "weather", arguments: written }] });
  const REPLIES = {
    Weather: [calling('{"days": 2.0, "city": "Oslo"}'), calling('{"city":"oslo","days":2}')],
    Warm: ["It is cold, so you will want a coat.", "It is  cold, so you will want a coat."],
    Sizes: ['{"b": 2, "a": 1}', '{"a":1,"b":2.0}'],
    Team: ["The answer is: Billing", "The answer is: billing"],
    Which: ["The answer is: The Lord of the Rings", "The answer is: the lord of the rings"],
  };
  const replying = (name, index) =>
    model(
      name,
      ({ messages }) => REPLIES[/\w+/.exec(messages.findLast(({ role }) => role === "user").content)[0]][index],
    );

  test("are posed as serve poses them, and their stored answers keep their keys", async () => {
    const out = await temporaryFolder();
    const options = pair({
      models: [replying("small", 0), replying("large", 1)],
      strategies: ["single"],
      concurrency: 1,
    });
    const summary = await run(rows, options, out);
    expect(summary.rows[0]).toMatchObject({ questions: 5, noAnswer: 0, agreement: { value: 1 } });
    const { prompts } = options.models[1];
    const offered = [{ name: "weather", parameters }];
    expect(prompts[0]).toMatchObject({
      messages: rows[0].messages,
      tools: offered,
      toolChoice: "required",
      stop: ["END"],
    });
    expect(prompts[1].messages.slice(1)).toEqual([
      { role: "assistant", content: "", toolCalls: [{ id: "c1", ...call.function }] },
      { role: "tool", content: "3", toolCallId: "c1" },
    ]);
    expect(prompts[2]).toMatchObject({ messages: rows[2].messages, responseFormat: { schema } });
    const served = planChat(rows[3].messages, {}, openSession({ choices: ["billing", "shipping"] }));
    expect(prompts[3].messages).toEqual(taskOf(served, false).prompt.messages);

    await withRecordings([out], { needsGold: false }, bareNames({}), async (pools, grader) => {
      const taskNames = [];
      for (const { id } of rows) {
        const [one, other] = pools.map((pool) => questionIn(pool, id, {}, { grader, cache: new ResultCache() }));
        const { task, taskName, samples } = one.replayer(1);
        expect(task.key(other.replayer(1).samples[0].answer)).toBe(task.key(samples[0].answer));
        expect(task.key('weather({"city":"Rome"})')).not.toBe(task.key(samples[0].answer));
        expect(one.pool.answer).toBe("");
        taskNames.push(taskName);
      }
      expect(taskNames.slice(0, 4)).toEqual([
        "tools: weather",
        "tools: weather",
        "fields: a, b",
        taskNameOf(served.format, {}),
      ]);
    });
  });

  test.each([
    [{ tools: [{ name: "weather" }] }, '"tools" must be an array'],
    [{ tools, tool_choice: { function: { name: "rain" } } }, "not among the tools"],
    [{ response_format: { type: "yaml" } }, '"response_format" must be'],
    [{ thinkfold: { choices: ["a"] } }, '"thinkfold" must be'],
  ])("a wrong field is refused with its row: %j", async (fields, message) => {
    const loading = loadData([rows[4], { messages: [user("Hm?")], ...fields }], { match: "large" });
    await expect(loading).rejects.toThrow(new RegExp(`2.*${message}`));
  });

  test("a setting that most of them share, and the run lacks, is pointed out", async () => {
    const cold = [{ ...rows[4], temperature: 0 }];
    expect((await loadData(cold, { match: "m" }))[0].warnings).toEqual([expect.stringContaining("--temperature")]);
    expect((await loadData(cold, { match: "m", temperature: 0 }))[0].warnings).toEqual([]);
  });
});

test("a session that sends questions as they are instructs only for a named answer type", () => {
  const sent = (options) =>
    taskOf(plan("What is 6 times 7?", { ...openSession(options), asIs: true }), false).prompt.messages;
  expect(sent({})).toEqual([{ role: "user", content: "What is 6 times 7?" }]);
  expect(sent({ answerType: "number" })[0].content).toContain("The answer is:");
});
