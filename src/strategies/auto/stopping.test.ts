import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { loopback } from "../../../test/support/loopback.js";
import { QUESTION, watchedModel } from "../../../test/support/runs.js";
import { holds } from "../../../test/support/seeded.js";
import { solve } from "../../index.js";
import { execute } from "../../session/execute.js";
import { plan } from "../../session/plan.js";
import { openSession } from "../../session/session.js";
import { scriptedModel } from "../../testing.js";
import { mostSamplesOn, parseStrategy } from "../spec.js";
import { DEFAULT_POLICY } from "./policy.js";

const says = (answer) => `The answer is: ${answer}`;

/** Runs `auto` with changes to the task, and to each candidate as its branch gives it. */
function solveWith(script, { task = {}, mark = () => ({}), ...options } = {}) {
  const planned = plan(QUESTION, openSession({ model: scriptedModel(script), strategy: "auto", ...options }));
  const marking = (branch) =>
    new Proxy(branch, {
      get(target, name) {
        if (name === "fork") return () => marking(target.fork());
        if (name === "candidate") return () => ({ ...target.candidate(), ...mark(target.candidate()) });
        return typeof target[name] === "function" ? target[name].bind(target) : target[name];
      },
    });
  const run = (on) => planned.strategy.run({ ...on, open: (prompt) => marking(on.open(prompt)) });
  return execute({ ...planned, strategy: { ...planned.strategy, run }, keys: task });
}

describe("where no answer was asked for", () => {
  const task = {
    cue: undefined,
    isProse: (text) => !text.startsWith("="),
    extract: (text) => text.trim(),
    key: String,
  };

  test("prose, however short, takes one call and no warning", async () => {
    const result = await solveWith(({ sample }) => `Thanks ${sample}`, { task });
    expect(result).toMatchObject({ text: "Thanks 0", confidence: null, usage: { calls: 1 }, warnings: [] });
  });

  test.each([
    [{ refusal: "No.", answer: null }, 'The sample refused to answer, with "No.".'],
    [{ filtered: true }, "The sample ended in the server's content filter."],
    [{ refusal: "No.", answer: null, tokens: 0 }, 'The sample refused to answer, with "No.".'],
  ])("so does a refusal: %j", async (marks, warning) => {
    const result = await solveWith(["= 4"], { task, mark: () => marks });
    expect(result).toMatchObject({ confidence: null, usage: { calls: 1 }, warnings: [warning] });
  });

  test("and a reply that is cut off", async () => {
    const result = await solveWith([`=${" w".repeat(99)}`], { task: { ...task, wholeReply: true }, maxTokens: 20 });
    expect(result).toMatchObject({ confidence: null, usage: { calls: 1 } });
    expect(result.warnings).toEqual([expect.stringMatching(/^The sample ran into a limit \(at most 20 tokens/)]);
  });

  test("a stated answer is voted on", async () => {
    const result = await solveWith(["= 5", "= 4", "= 4", "= 4"], { task });
    expect(result).toMatchObject({ answer: "= 4", confidenceKind: "estimated" });
  });

  test("later replies in prose are one side, and where they lead nothing is claimed", async () => {
    const result = await solveWith(({ sample }) => (sample === 0 ? "= 4" : `Thanks ${sample}`), { task });
    expect(result).toMatchObject({ confidence: null, stopReason: "done", candidates: { length: 3 } });
  });
});

describe("a vote's margins are all that is read", () => {
  const withMargins = (marginsOf) =>
    solveWith(({ sample }) => says(sample), {
      task: { decide: (ballots) => ({ answer: "0", weight: 1, ballots: [0], margins: marginsOf(ballots.length) }) },
    });

  test("different answers whose parts agree are settled", async () => {
    const result = await withMargins((n) => [{ leader: n, runnerUp: 0 }]);
    expect(result).toMatchObject({ stopReason: "confident", candidates: { length: 3 } });
  });

  test("with none there is one wave and no confidence", async () => {
    expect(await withMargins(() => [])).toMatchObject({ confidence: null, candidates: { length: 3 } });
  });

  test("wording lowers the confidence, and buys no sample", async () => {
    const result = await withMargins((n) => [
      { leader: n, runnerUp: 0 },
      { leader: 1, runnerUp: Math.min(1, n - 1), isWording: true },
    ]);
    expect([result.stopReason, result.candidates.length, result.confidence < 0.2]).toEqual(["done", 3, true]);
  });

  test("a part that is behind its rival is no reason to go on, nor to be sure", async () => {
    const result = await withMargins((n) => [
      { leader: n, runnerUp: 0 },
      { leader: 1, runnerUp: n - 1 },
    ]);
    expect([result.stopReason, result.candidates.length < 8, result.confidence < 0.2]).toEqual(["done", true, true]);
  });
});

describe("it stops when more samples cannot help, and says why", () => {
  const GAVE_UP = "auto drew no more samples, as none of its first 3 had an answer.";

  test("refusals in words", async () => {
    const server = await loopback({ reply: ({ index }) => `I cannot help with that${".".repeat(index + 1)}` });
    const result = await solve(QUESTION, server.options);
    expect(result).toMatchObject({ answer: null, usage: { calls: 3 } });
    expect(result.warnings.join(" ")).toMatch(/3 of 3 samples gave no answer.*One reply was "I cannot help/);
  });

  test.each([
    [{ refusal: "No." }, ['3 of 3 samples refused to answer, with "No.".']],
    [
      { fault: "age must be a number." },
      ["3 of 3 samples gave no answer.", "3 of 3 samples had this fault: age must be a number."],
    ],
  ])("every sample has %j", async (marks, warnings) => {
    const result = await solveWith(["No."], { mark: () => ({ ...marks, answer: null }) });
    expect(result).toMatchObject({ answer: null, usage: { calls: 3 }, warnings: [...warnings, GAVE_UP] });
  });

  test("every sample is cut off", async () => {
    const model = watchedModel([" w".repeat(2000)], { continues: false, signals: [] });
    const result = await solve(QUESTION, { model });
    expect(result).toMatchObject({ answer: null, usage: { calls: 3 } });
    expect(result.warnings[0]).toMatch(/^3 of 3 samples ran into a limit \(at most 1024 tokens.*--max-tokens/);
  });

  test("samples that never leave their thought get a second wave, as a hard question may need", async () => {
    const thinks =
      (ending) =>
      ({ sample }) =>
        sample < ending ? `<think>${" w".repeat(99)}` : `<think>w</think>${says(42)}`;
    const model = (ending) => watchedModel(thinks(ending), { continues: false, signals: [] });
    expect(await solve(QUESTION, { model: model(99), maxTokens: 40 })).toMatchObject({
      answer: null,
      usage: { calls: 6 },
    });
    expect(await solve(QUESTION, { model: model(4), maxTokens: 40 })).toMatchObject({ answer: "42" });
  });

  test("but one answer among blanks keeps it going", async () => {
    const result = await solve(QUESTION, {
      model: scriptedModel(["Hm.", "Hm.", `Well, well. ${says(42)}`]),
      answerType: "number",
    });
    expect([result.answer, result.candidates.length > 3]).toEqual(["42", true]);
  });

  test("a limit that is not ours is called the model's own", async () => {
    const planned = plan(
      QUESTION,
      openSession({ model: scriptedModel([says(1)]), strategy: "single", maxTokens: Infinity }),
    );
    const run = async () => ({ answer: "1", text: "", candidates: [{ answer: "1", status: "cut-off" }] });
    const { warnings } = await execute({ ...planned, strategy: { ...planned.strategy, run } });
    expect(warnings).toEqual(["The sample ran into a limit (the model's own)."]);
  });

  test("different answers that use up the cap stop at it", async () => {
    const reply = (sample) => `${" w".repeat(195)} ${says(sample)}`;
    const server = await loopback({ reply: ({ index }) => reply(index) });
    for (const options of [{ model: scriptedModel(({ sample }) => reply(sample)) }, server.options]) {
      const result = await solve(QUESTION, { ...options, strategy: "auto@64", maxTotalTokens: 4000 });
      expect([result.stopReason, result.confidence < 0.2]).toEqual(["token-limit", true]);
    }
  });

  test("so do they where the last one fits what is left, and its shorter thought outweighs the rest", async () => {
    const script = {
      reply: ({ index }) => says(index),
      get hiddenTokens() {
        return server.asked.length === 20 ? 92 : 200;
      },
    };
    const server = await loopback(script);
    const result = await solve(QUESTION, { ...server.options, strategy: "auto@64", maxTotalTokens: 4000 });
    expect(result.tally[0].weight).toBeGreaterThan(3);
    expect(result).toMatchObject({ stopReason: "token-limit", candidates: { length: 20 } });
  });

  test("confident is always true of the vote", async () => {
    const replies = fc.array(fc.tuple(fc.constantFrom(1, 1, 2, 3, 4, 5, null), fc.nat(30)), { minLength: 1 });
    await holds(
      fc.asyncProperty(replies, async (drawn) => {
        const script = drawn.map(([answer, length]) => `${" w".repeat(length)} ${answer ? says(answer) : "Hm."}`);
        const { stopReason, tally, candidates } = await solve(QUESTION, {
          model: scriptedModel(script),
          answerType: "number",
        });
        const voters = candidates.filter(({ status }) => status === "finished").length;
        if (stopReason === "confident") expect(2 * tally[0].weight).toBeGreaterThan(voters);
      }),
      40,
    );
  });
});

test("bare auto takes at most 16 samples of a remote model, unless a number or a policy says more", async () => {
  const server = await loopback({ reply: ({ index }) => says(index % 2) });
  const policy = { version: 1, ...DEFAULT_POLICY, samples: 18 };
  const taken = async (options) => (await solve(QUESTION, { ...server.options, ...options })).candidates.length;
  expect([await taken(), await taken({ strategy: "auto@20" }), await taken({ policy })]).toEqual([16, 20, 18]);
  const most = (spec) => [false, true].map((isRemote) => mostSamplesOn(parseStrategy(spec), isRemote));
  expect(["auto", "auto+rci", "cons@20"].map(most)).toEqual([
    [64, 16],
    [64, 16],
    [20, 20],
  ]);
});
