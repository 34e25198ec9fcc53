import { describe, expect, it } from "vitest";
import { saveFile } from "../../test/support/data-files.js";
import { QUESTION, runOn, watchedModel } from "../../test/support/runs.js";
import { type Script, ScriptedModel } from "../models/scripted.js";
import type { Run } from "../runtime/branch.js";
import type { RunSettings } from "../runtime/live/settings.js";
import { execute } from "../session/execute.js";
import { plan } from "../session/plan.js";
import { openSession } from "../session/session.js";
import { solve } from "../session/solve.js";
import { InputError } from "../support/errors.js";
import { confidences } from "./confidence.js";
import { NO_VERDICT } from "./judge/verifier.js";
import { openVerifier } from "./open.js";
import { parseVerifier } from "./spec.js";

/** Scores each text in turn, as the replies to one question. */
async function scoreTexts(spec: string, script: Script, texts: string[], settings: Partial<RunSettings> = {}) {
  const model = new ScriptedModel(script);
  const verifier = await openVerifier(spec, async (id) => ({ model, id }));
  const scoreAll = async (run: Run) => {
    const all: number[][] = [];
    for (const text of texts) {
      const branch = run.open();
      branch.append(text);
      all.push(await run.score(branch, { stepEnd: "\n" }));
    }
    return all;
  };
  return { ...(await runOn(new ScriptedModel([""]), scoreAll, { verifier, ...settings })), model };
}

describe("specs", () => {
  it.each([
    ["SELF", { kind: "self" }],
    ["self:a/b:Q4_0", { kind: "reader", model: "a/b:Q4_0" }],
    ["judge:me@host.js", { kind: "judge", model: "me@host.js" }],
    ["prm:a/b", { kind: "prm", model: "a/b", format: undefined }],
    ["prm@signs:C:\\m.gguf", { kind: "prm", model: "C:\\m.gguf", format: "signs" }],
    ["self.safetensors@a/b:Q4_0", { kind: "probe", file: "self.safetensors@a/b:Q4_0" }],
    ["./judge.mjs", { kind: "module", file: "./judge.mjs" }],
  ])("reads %s", (spec, parsed) => expect(parseVerifier(spec)).toEqual(parsed));

  it.each([
    ["slef", 'Did you mean "self"?'],
    ["jugde:m", 'Did you mean "judge"?'],
    ["probe.bin", "a probe's .safetensors file"],
    ["judge", "Write judge:MODEL."],
    ["prm: ", "Write prm:MODEL."],
    ["judge@3:m", "takes nothing after @"],
    ["prm@poling:m", 'Did you mean "pooling"?'],
    ["absent.mjs", "cannot be loaded"],
  ])("refuses %s before a token is generated", async (verifier, message) => {
    const model = watchedModel(["42"]);
    const solving = solve(QUESTION, { model, strategy: "weighted@2", verifier });
    await expect(solving).rejects.toMatchObject({ name: "InputError", message: expect.stringContaining(message) });
    expect(model.requests).toEqual([]);
  });

  it("names the verifier whose model is unknown", async () => {
    const model = { connect: () => Promise.reject(new InputError("unknown-model", "There is no such model.")) };
    await expect(openVerifier("judge:typo", async (id) => ({ model, id }))).rejects.toMatchObject({
      code: "unknown-model",
      message: 'The verifier "judge:typo" failed: There is no such model.',
    });
  });
});

describe("self", () => {
  it("is the geometric mean of all the probabilities so far", () => {
    const logs = (...probabilities: number[]) => probabilities.map(Math.log);
    const near = (value: number) => expect.closeTo(value, 9);
    expect(confidences([[], logs(0.5, 0.125), [], logs(1, 1)])).toEqual([0.25, 0.25, 0.25, 0.5].map(near));
  });

  it("prefers the surer reply, and reads nothing", async () => {
    const reply = (answer: number, logprob: number) => [{ text: `The answer is: ${answer}`, logprob }];
    const model = watchedModel([reply(41, -2), reply(42, -0.1)]);
    const { answer, usage, candidates } = await solve(QUESTION, { model, strategy: "best-of@2", verifier: "self" });
    expect([answer, usage.verifierTokens]).toEqual(["42", 0]);
    expect(candidates.map(({ scores }) => scores.verifier)).toEqual([Math.exp(-2), Math.exp(-0.1)]);
  });

  it("refuses a model without logprobs before it generates, and a reply without them after", async () => {
    const options = { strategy: "best-of@2", verifier: "self" };
    const model = watchedModel(["42"], { signals: [] });
    await expect(solve(QUESTION, { ...options, model })).rejects.toThrow("needs logprobs");
    expect(model.requests).toEqual([]);
    await expect(solve(QUESTION, { ...options, model: watchedModel(["42"]) })).rejects.toThrow("found no logprobs");
  });
});

describe("a judge", () => {
  it("scores 0 from the first wrong step on, and is billed", async () => {
    const { value, usage, model } = await scoreTexts("judge:j", ["First wrong step: 2"], ["a\nb\nc"]);
    expect(value).toEqual([[1, 0, 0]]);
    expect(usage.generatedTokens).toBe(model.generatedTokens);
    expect(usage.verifierTokens).toBeGreaterThan(50);
  });

  it("is asked only about steps that it has not judged", async () => {
    const begun: (string | undefined)[] = [];
    const script: Script = ({ messages: [{ content }] }) => {
      begun.push(/before step (\d)/.exec(content)?.[1]);
      return `First wrong step: ${content.includes("bad") ? 2 : "none"}`;
    };
    const { value } = await scoreTexts("judge:j", script, ["a\nb", "a", "a\nbad", "a\nbad\nc", "a\nb\nc"]);
    expect(value).toEqual([[1, 1], [1], [1, 0], [1, 0, 0], [1, 1, 1]]);
    expect(begun).toEqual([undefined, "2", "3"]);
  });

  it("is charged for a reply with no verdict, which scores even odds and is warned of", async () => {
    const verifier = await openVerifier("judge:j", async (id) => ({ model: new ScriptedModel(["Looks fine."]), id }));
    const { value, usage } = await scoreTexts("judge:j", ["Looks fine."], ["a\nb"]);
    expect([value, usage.generatedTokens]).toEqual([[[0.5, 0.5]], 3]);
    const planned = plan(QUESTION, {
      ...openSession({ model: watchedModel(["42"]), strategy: "best-of@1" }),
      verifier: async () => verifier,
    });
    expect((await execute(planned)).warnings).toContain(NO_VERDICT);
  });

  it("stays under the question's cap", async () => {
    const scoring = scoreTexts("judge:j", ["on ".repeat(500)], ["a"], { maxTotalTokens: 100 });
    await expect(scoring).rejects.toMatchObject({ code: "limit-reached" });
  });

  it("is named when it is down", async () => {
    const down = () => {
      throw new Error("No answer.");
    };
    await expect(scoreTexts("judge:j", down, ["a"])).rejects.toThrow('The verifier "judge:j" failed: No answer.');
  });
});

describe("a module", () => {
  const moduleOf = (body: string) => saveFile("check.mjs", `export default ${body};`);

  it("is given the question and the steps as text", async () => {
    const file = moduleOf("async ({ question, steps }) => steps.map((step) => step.length / question.length)");
    expect((await scoreTexts(file, [], [" a \n\nbb"])).value).toEqual([[1 / 18, 2 / 18]]);
  });

  it.each([
    ["() => [1]", "gave 1 scores for 2 steps"],
    ["() => [1, NaN]", 'gave "NaN" for step 2'],
    ["() => [2, 1]", 'gave "2" for step 1'],
    ["() => 0.5", "gave no list"],
    ["() => { throw new Error('Oops.'); }", "failed: Oops."],
    ["7", "no function as its default export"],
  ])("%s is an error that names it", async (body, problem) => {
    await expect(scoreTexts(moduleOf(body), [], ["a\nb"])).rejects.toThrow(new RegExp(`check\\.mjs.*${problem}`));
  });

  it("has an id that follows its code", async () => {
    const idOf = async (body: string) => (await openVerifier(moduleOf(body), undefined as never)).id;
    expect(await idOf("() => [1]")).toBe(await idOf("() => [1]"));
    expect(await idOf("() => [1]")).not.toBe(await idOf("() => [0]"));
  });
});
