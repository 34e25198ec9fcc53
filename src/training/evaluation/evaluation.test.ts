import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { jsonLines, saveFile, scratchFolder } from "../../../test/support/data-files.js";
import { ROOT } from "../../../test/support/processes.js";
import { showVerifierReport } from "../../cli/verifier-eval-show.js";
import { type Script, ScriptedModel } from "../../models/scripted.js";
import { CostBudget } from "../../runtime/limits/cost-budget.js";
import { InputError } from "../../support/errors.js";
import type { StepVerifier } from "../../verifiers/model-source.js";
import { openVerifier } from "../../verifiers/open.js";
import { checkMeasurable, evaluateVerifier } from "./evaluate-verifier.js";
import { marksOf } from "./selection.js";
import { readTrials } from "./trials.js";

/** A solution whose steps are their own scores. */
const solution = (label: number, predicted: number, index: number) => ({
  problem: `Problem ${index}`,
  steps: [0, 1, 2, 3].map((step) => (step === predicted ? "0.4" : "0.5")),
  label,
});
const setOf = (labels: number[], predictions: number[]) =>
  jsonLines(labels.map((label, index) => solution(label, predictions[index], index)));
const SEVEN = setOf([-1, -1, -1, 0, 2, 1, 3], [-1, -1, 1, 0, 1, 1, -1]);
const asWritten: StepVerifier = ({ steps }) => steps.map((step) => Number.parseFloat(step));

async function measure(data: string, spec: string | StepVerifier = asWritten, { judge = [] as Script, ...more } = {}) {
  const model = new ScriptedModel(judge);
  const verifier = await openVerifier(spec, async (id) => ({ model, id }));
  const usual = { threshold: 0.5, agg: "last", seed: 0, concurrency: 1, costBudget: new CostBudget() } as const;
  const options = { ...usual, verifier, folder: scratchFolder(), ...more };
  const trials = await readTrials([data], options);
  checkMeasurable(trials);
  return { ...(await evaluateVerifier(trials, options)), model };
}

describe("F1", () => {
  it("is ProcessBench's, for each file of a folder and as their unweighted mean", async () => {
    const folder = scratchFolder();
    writeFileSync(join(folder, "a.jsonl"), SEVEN);
    writeFileSync(join(folder, "b.json"), setOf([-1, 2], [-1, 2]));
    writeFileSync(join(folder, "README.txt"), "Not data.");
    const { report } = await measure(folder);
    expect(report.rows).toMatchObject([
      { dataset: "a", withError: 0.5, withoutError: 2 / 3, f1: expect.closeTo(0.571429, 6), selection: null },
      { dataset: "b", f1: 1 },
    ]);
    expect(report.f1).toBeCloseTo((4 / 7 + 1) / 2);
    expect([report.low < report.f1, report.f1 < report.high]).toEqual([true, true]);
    expect(showVerifierReport(report)).toMatch(/^a +57\.1 .*\nb +100\.0 .*\nmean +78\.6 .*no question has several/ms);
  });

  it("can take each half's threshold from the other half, and never from a problem's own label", async () => {
    const low = (label, index) => ({ problem: `Problem ${index}`, steps: ["0.3", label < 0 ? "0.3" : "0.1"], label });
    const rows = Array.from({ length: 40 }, (_, index) => low(index % 2 ? -1 : 1, index));
    const file = saveFile("set.jsonl", jsonLines(rows));
    expect((await measure(file)).report.f1).toBe(0);
    const { report } = await measure(file, asWritten, { fitThreshold: true });
    expect(report).toMatchObject({ f1: 1, threshold: null });
    expect(showVerifierReport(report)).toContain("fitted on the other half");
    // All its solutions are in one half, so the other has nothing to offer.
    const alone = saveFile("one.jsonl", jsonLines([low(-1, 0), low(1, 0)]));
    expect((await measure(alone, asWritten, { fitThreshold: true })).report.f1).toBe(0);
  });

  it("follows the threshold and the limit", async () => {
    const file = saveFile("set.jsonl", SEVEN);
    expect((await measure(file, asWritten, { threshold: 0.4 })).report.rows).toMatchObject([{ withError: 0, f1: 0 }]);
    expect((await measure(file, asWritten, { limit: 3 })).report.rows).toMatchObject([{ solutions: 3 }]);
  });

  it("counts a judge's reply with no verdict as wrong, and bills it", async () => {
    const judge: Script = ({ messages: [{ content }] }) =>
      content.includes("Problem 0") ? "Hm." : "First wrong step: 2";
    const { report, model } = await measure(saveFile("set.jsonl", setOf([-1, 1], [0, 0])), "judge:j", { judge });
    expect(report.rows).toMatchObject([{ noVerdict: 1, withError: 1, withoutError: 0 }]);
    expect(report.usage.generatedTokens).toBe(model.generatedTokens);
    expect(report.usage.verifierTokens).toBeGreaterThan(100);
  });

  it("is not given where every solution has an error", async () => {
    const { report } = await measure(saveFile("set.jsonl", setOf([1, 2], [1, 0])));
    expect(report).toMatchObject({ f1: null, rows: [{ f1: null, withError: 0.5, withoutError: null }] });
    expect(report.notes[0]).toContain("both with and without an error");
  });
});

describe("failures", () => {
  it("leaves an outage out of the figures, and pays only for it the next time", async () => {
    const [file, folder] = [saveFile("set.jsonl", SEVEN), scratchFolder()];
    let [isDown, calls] = [true, 0];
    const flaky: StepVerifier = (asked) => {
      calls++;
      if (isDown && asked.question === "Problem 0") throw new Error("No answer.");
      return asWritten(asked);
    };
    const first = await measure(file, flaky, { folder });
    expect(first.report.rows).toMatchObject([{ solutions: 6, failed: 1, withoutError: 0.5 }]);
    expect(first.failure?.message).toBe('The verifier "flaky" failed: No answer.');
    isDown = false;
    const second = await measure(file, flaky, { folder });
    expect(second).toMatchObject({ failure: undefined, report: { rows: [{ failed: 0 }], usage: { reused: 6 } } });
    expect(calls).toBe(8);
  });

  it("soon gives up on a verifier that never scores", async () => {
    let calls = 0;
    const broken: StepVerifier = ({ steps }) => steps.map(() => ++calls * Number.NaN);
    const many = saveFile("set.jsonl", setOf(Array(50).fill(0), []));
    await expect(measure(many, broken)).rejects.toThrow('The verifier "broken" gave "NaN" for step 1.');
    expect(calls).toBe(8 * 4);
  });

  it("goes on past a solution that is too long", async () => {
    const short: StepVerifier = (asked) => {
      if (asked.question === "Problem 3") throw new InputError("prompt-too-long", "It is too long.");
      return asWritten(asked);
    };
    const { report, failure } = await measure(saveFile("set.jsonl", SEVEN), short);
    expect([failure, report.rows[0].failed]).toEqual([undefined, 1]);
    expect(report.warnings).toEqual([expect.stringContaining("too long")]);
  });

  it("stops at the cap on cost", async () => {
    const costBudget = new CostBudget(0.0003);
    const settings = { judge: ["First wrong step: none"], prices: { prompt: 1, generated: 0 }, costBudget };
    const { report, failure } = await measure(saveFile("set.jsonl", SEVEN), "judge:j", settings);
    expect([failure?.code, report.rows[0].failed > 0, costBudget.spent <= costBudget.cap]).toEqual([
      "cost-limit",
      true,
      true,
    ]);
  });

  it.each([
    [[{ question: "q", response: "a" }], "no step labels"],
    [["a", "b"].map((response) => ({ question: "q", response })), "which solutions end right"],
    [[{ question: "q", answer: 1, samples: [{ answer: 1, tokens: 5 }] }], "samples' texts"],
    [[{ question: "q", answer: 1, format: { type: "code" }, samples: [{ text: "x", tokens: 5 }] }], "holds code"],
  ])("says why %j gives no figure", async (rows, message) => {
    await expect(measure(saveFile("set.jsonl", jsonLines(rows)))).rejects.toThrow(message);
  });
});

describe("selection", () => {
  const marks = (answers: (number | null)[], scores: number[], gold: number) =>
    marksOf(
      answers.map((one, at) => ({ key: one === null ? null : `${one}`, correct: one === gold, score: scores[at] })),
    );

  it.each([
    [5, { bestOf: 1, vote: 0, weighted: 0 }],
    [7, { bestOf: 0, vote: 1, weighted: 0 }],
    [12, { bestOf: 0, vote: 0, weighted: 1 }],
  ])("has each method pick its own answer (%i)", (gold, expected) =>
    expect(marks([12, 7, 12, 7, 7, 5], [0.8, 0.3, 0.7, 0.4, 0.2, 0.95], gold)).toEqual(expected),
  );

  it("shares a tie, votes plainly where all score 0, and never picks a reply with no answer", () => {
    expect(marks([1, 2, null], [0.5, 0.5, 1], 1)).toEqual({ vote: 0.5, bestOf: 0.5, weighted: 0.5 });
    expect(marks([1, 1, 2, 3], [0, 0, 0, 0], 1)).toEqual({ vote: 1, bestOf: 0.5, weighted: 1 });
    expect(marks([null], [1], 1)).toEqual({ vote: 0, bestOf: 0, weighted: 0 });
  });

  it("is the same from a pool as from a file of solutions", async () => {
    const texts = ["0.9\n0.9 The answer is: 7", "0.2\n0.3 The answer is: 8", "1\n0.1 The answer is: 8.0"];
    const asked = ["p", "q"].map((question) => ({ question, answer: 7 }));
    const pool = asked.map((row) => ({ ...row, samples: texts.map((text) => ({ text, tokens: 9 })) }));
    const solutions = asked.flatMap((row) => texts.map((response) => ({ ...row, response })));
    for (const rows of [pool, solutions]) {
      const file = saveFile("set.jsonl", jsonLines(rows));
      const { report } = await measure(file);
      expect(report.rows[0].selection).toMatchObject({
        ...{ questions: 2, solutions: 3, auc: { value: 1, questions: 2 }, vote: { value: 0 } },
        ...{ bestOf: { value: 1, change: { value: 1 } }, weighted: { value: 1 } },
      });
      expect(report).toMatchObject({ f1: null, notes: [expect.stringContaining("no step labels")] });
    }
  });

  it("reads a released run folder", async () => {
    const { report } = await measure(join(ROOT, "test/fixtures/run-v1"), ({ steps }) => steps.map(() => 1));
    expect(report.rows[0].selection).toMatchObject({ questions: 3, auc: { value: 0.5 }, single: { value: 0.5 } });
  });
});
