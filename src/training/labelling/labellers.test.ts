import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { holds } from "../../../test/support/seeded.js";
import { type Script, ScriptedModel } from "../../models/scripted.js";
import { ResultCache } from "../../storage/result-cache.js";
import { InputError } from "../../support/errors.js";
import type { SolutionRecord } from "../data/solution.js";
import { binarySearch, linearSearch } from "./first-error-search.js";
import { majority } from "./judges.js";
import { openLabeller } from "./open.js";

const solution: SolutionRecord = {
  id: "a",
  question: "What is 3 + 4?",
  steps: [..."01234567"].map((index) => (index === "7" ? "The answer is: 9" : `line${index}`)),
  delimiter: "\n",
  format: { type: "number" },
  gold: "7",
};

/** Of eight rollouts after each step, this many are right. */
const rollingOut =
  (counts: number[], asked: number[] = []): Script =>
  ({ text, sample }) => {
    const step = text.split("\n").length - 2;
    asked.push(step);
    return `The answer is: ${sample < (counts[step] as number) ? 7 : 9}`;
  };
const COUNTS = [6, 5, 5, 3, 2, 0, 0, 0];

async function open(spec: string, scripts: Record<string, Script>, more = {}) {
  const made = Object.fromEntries(Object.entries(scripts).map(([name, script]) => [name, new ScriptedModel(script)]));
  const models = async (name: string) => ({ model: made[name] as ScriptedModel, id: name });
  const generated = () => Object.values(made).reduce((sum, model) => sum + model.generatedTokens, 0);
  return {
    labeller: await openLabeller(spec, { models, generator: "g", seed: 1, resultCache: new ResultCache(), ...more }),
    generated,
  };
}

describe("rollouts", () => {
  it("stops at the first step with no right rollout, and bills what was generated", async () => {
    const asked: number[] = [];
    const { labeller, generated } = await open("rollouts", { g: rollingOut(COUNTS, asked) });
    const label = await labeller.label(solution);
    expect(label).toMatchObject({ verdict: 5, tokens: generated() });
    expect(asked).toHaveLength(48);
    expect(label.promptTokens).toBeGreaterThan(0);
  });

  it("bisects with 24 rollouts, and with none when the answer is right", async () => {
    const asked: number[] = [];
    const { labeller } = await open("bisect@8", { g: rollingOut(COUNTS, asked) });
    expect((await labeller.label(solution)).verdict).toBe(5);
    expect([[...new Set(asked)], asked.length]).toEqual([[3, 5, 4], 24]);
    expect(await labeller.label({ ...solution, gold: "9" })).toEqual({ verdict: -1, tokens: 0, promptTokens: 0 });
  });

  it("forces an answer from a rollout that is cut off, within what it reserved", async () => {
    const g: Script = ({ text }) => (text.endsWith("is:") ? " 7" : "on and ".repeat(99));
    const { labeller } = await open("rollouts@2", { g }, { solveOptions: { maxTokens: 16 } });
    const { verdict, tokens } = await labeller.label(solution);
    expect(verdict).toBe(7);
    expect(labeller.maxTokens(solution)).toBe(7 * 2 * 16);
    expect(tokens).toBeLessThanOrEqual(7 * 2 * 16);
  });

  it("finds the same step both ways where a lost prefix never recovers", () =>
    holds(
      fc.asyncProperty(fc.integer({ min: 1, max: 40 }), fc.nat(), async (steps, draw) => {
        for (const search of [linearSearch, binarySearch]) {
          let asked = 0;
          expect(await search.find(steps, false, async (step) => ++asked > 0 && step < draw % steps)).toBe(
            draw % steps,
          );
          expect(asked).toBeLessThanOrEqual(search.maxPrefixes(steps));
        }
      }),
    ));

  it("rejects in an outage", async () => {
    const g = () => {
      throw new Error("down");
    };
    await expect((await open("rollouts", { g })).labeller.label(solution)).rejects.toThrow("down");
    await expect((await open("judge:g", { g })).labeller.label(solution)).rejects.toThrow("down");
  });

  it("leaves a solution that is too long unlabelled, as a judge does", async () => {
    const g = () => {
      throw new InputError("prompt-too-long", "It is too long.");
    };
    for (const spec of ["rollouts", "judge:g"]) {
      expect((await (await open(spec, { g })).labeller.label(solution)).verdict).toBeNull();
    }
  });

  it("has an id that follows its settings", async () => {
    const settings = [{}, { seed: 2 }, { solveOptions: { temperature: 1 } }, { solveOptions: { topK: undefined } }];
    const ids = await Promise.all(settings.map(async (more) => (await open("rollouts", { g: [] }, more)).labeller.id));
    expect(ids.map((id) => ids.indexOf(id))).toEqual([0, 1, 2, 0]);
  });
});

describe("judges", () => {
  it("charges a reply that cannot be read, and leaves it unlabelled", async () => {
    const { labeller } = await open("judge:j", { j: ["It looks fine."] });
    expect(await labeller.label(solution)).toMatchObject({ verdict: null, tokens: 4 });
  });

  it("goes by the majority, and never shows the right answer", async () => {
    const seen: string[] = [];
    const a: Script = ({ messages }) => (seen.push(JSON.stringify(messages)) ? "First wrong step: 3" : "");
    const { labeller, generated } = await open("judges:a,b,a", { a, b: ["First wrong step: none"] });
    expect(await labeller.label({ ...solution, gold: "4711" })).toMatchObject({ verdict: 2, tokens: generated() });
    expect(seen.map((prompt) => prompt.includes("4711"))).toEqual([false, false]);
  });

  it.each([
    [[1, 3, -1], 3],
    [[-1, 0, -1], -1],
    [[2, 2, null], 2],
    [[2, null, null], null],
    [[2, -1], null],
  ])("takes %j as %j", (verdicts, expected) => expect(majority(verdicts)).toBe(expected));
});

it.each([
  ["3", 2, 2],
  ["none", -1, -1],
  ["3", 3, null],
  ["none", 1, null],
])("consensus of a judge's %s and rollouts' %i is %j", async (said, rolled, verdict) => {
  const counts = COUNTS.map((_, step) => Number(step !== rolled));
  const scripts = { g: rollingOut(counts), j: [`First wrong step: ${said}`] };
  const { labeller, generated } = await open("consensus@2:j", scripts);
  expect(await labeller.label({ ...solution, correct: rolled < 0 })).toMatchObject({ verdict, tokens: generated() });
});

it("reveals outcomes and existing labels at no cost in tokens", async () => {
  const [{ labeller: outcome }, { labeller: existing }] = [await open("outcome", {}), await open("existing", {})];
  expect(await outcome.label(solution)).toEqual({ verdict: "wrong", tokens: 0, promptTokens: 0 });
  expect((await outcome.label({ ...solution, gold: "9" })).verdict).toBe(-1);
  expect((await existing.label({ ...solution, label: 0 })).verdict).toBe(0);
  expect(() => existing.check(solution)).toThrow("needs a label");
  expect(() => outcome.check({ ...solution, gold: undefined })).toThrow("right answer");
});

it.each([
  ["rolouts", 'Did you mean "rollouts"?'],
  ["judge", "Write judge:MODEL"],
  ["judges:a", "2 to 32"],
  ["rollouts@0", "from 1 to 256"],
  ["bisect:m", "takes no model"],
  ["outcome@4", "takes no number"],
])("refuses %s", (spec, message) => expect(open(spec, {})).rejects.toThrow(message));
