import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { QUESTION, watchedModel } from "../../test/support/runs.js";
import { holds } from "../../test/support/seeded.js";
import { solve } from "../index.js";
import { ScriptedModel } from "../models/scripted.js";
import { handleFor } from "../session/handles.js";
import { scriptedModel } from "../testing.js";
import { STRATEGIES } from "./registry.js";

const between = (min, max) => fc.integer({ min, max });

const specs = fc
  .tuple(
    fc.constantFrom(...STRATEGIES.filter(({ mark, staged }) => !mark && !staged)),
    between(1, 9),
    fc.option(between(0, 30)),
    fc.boolean(),
  )
  .map(([{ name, size, options }, n, budget, varied]) => {
    const variants = {
      short: "m=1",
      deepconf: "warmup=2,window=3",
      think: "prefix=7",
      budget: `min=${n},extensions=2`,
      particle: "weights=incremental,tempering=ess,resample=multinomial,steps=4",
      beam: "agg=product,pick=best,steps=3",
      dvts: "width=1",
      reflexion: "search=on",
    };
    // Code would need the sandbox, which has tests of its own.
    const tool = name === "critic" && "tool=search";
    const given = [budget !== null && options.budget && `budget=${budget}`, varied && variants[name], tool].filter(
      Boolean,
    );
    return name + (size ? `@${name === "dvts" && n > 4 ? 8 : n}` : "") + (given.length > 0 ? `:${given}` : "");
  });

const verifier = ({ steps }) => steps.map((step, index) => ((step.length + index) % 5) / 4);

const search = (query) => [query];

/** Counts the branches that a run has left unreleased when it closes. */
function countingModel(lengths, thinking) {
  const script = ({ sample, text }) => {
    if (text.endsWith("is:")) return ` ${sample % 3}`;
    const signals = (index) => ({
      deep: (index + sample) % 3 === 0,
      selfCertainty: sample % 4,
      topConfidence: 1 + ((index * sample) % 5),
    });
    const reasoning = Array.from({ length: lengths[sample % lengths.length] }, (_, index) => ({
      text: (index + sample) % 7 === 6 ? ".\n\n" : " w",
      ...signals(index),
    }));
    return [
      ...(thinking === "model" ? ["<think>"] : []),
      ...reasoning,
      ...(thinking ? ["</think>"] : []),
      " The answer is:",
      ` ${sample % 3}`,
    ];
  };
  const scripted = new ScriptedModel(script, { thinking });
  const counts = { scripted, leftOpen: Number.NaN };
  const connect = async () => {
    const connection = await scripted.connect();
    return { ...connection, close: () => Object.assign(counts, { leftOpen: scripted.openBranches }) };
  };
  return handleFor({ connect }, Object.assign(counts, { name: "counting" }));
}

test("no strategy passes the total cap, misses a token in its bill or leaves a branch open", async () => {
  const settings = fc.record({
    strategy: specs,
    maxTotalTokens: between(1, 400),
    maxTokens: between(1, 120),
    answerType: fc.constantFrom("number", "free", "code"),
  });
  const lengths = fc.array(between(0, 90), { minLength: 1, maxLength: 6 });
  await holds(
    fc.asyncProperty(
      settings,
      lengths,
      fc.constantFrom(undefined, "model", "template"),
      async (options, replies, thinking) => {
        const model = countingModel(replies, thinking);
        const { usage, candidates, answer } = await solve(QUESTION, { ...options, model, verifier, search });
        expect(usage.generatedTokens).toBe(model.scripted.generatedTokens);
        expect(usage.generatedTokens).toBeLessThanOrEqual(options.maxTotalTokens);
        expect(model.leftOpen).toBe(0);
        expect(Math.max(0, ...candidates.map(({ tokens }) => tokens))).toBeLessThanOrEqual(options.maxTokens);
        // With room for any answer at all, the run ends in one.
        if (options.answerType === "number" && options.maxTotalTokens >= 64 && options.maxTokens >= 16)
          expect(answer).not.toBeNull();
      },
    ),
    600,
  );
});

/** Each token takes `milliseconds` on a clock that the test owns. */
function pacedBy(milliseconds) {
  let now = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  return (event) => {
    if (event.type === "token") now += milliseconds;
  };
}

const endless = () => scriptedModel(({ text }) => (text.endsWith("is:") ? " 7" : Array(900).fill(" w")));

test.each([
  "single",
  "cons@4",
  "think@4",
  "short@4",
  "adaptive",
  "deepconf@8:warmup=4",
  "budget@800",
  "weighted@4",
  "particle@4",
  "beam@4",
  "dvts@8",
  "rci",
  "cons@2+cove",
])("%s answers within a time limit and says why it stopped", async (strategy) => {
  const result = await solve(QUESTION, { model: endless(), strategy, verifier, maxSeconds: 2, onEvent: pacedBy(10) });
  expect(result).toMatchObject({ answer: "7", stopReason: "time-limit" });
  expect(result.warnings).toContain("The cap of 2 seconds ended the run early.");
  expect(result.seconds).toBeGreaterThan(1);
  expect(result.seconds).toBeLessThanOrEqual(2);
});

test("a free-form reply goes on to the time limit and is returned as far as it got", async () => {
  const result = await solve("Write a poem.", { model: endless(), maxSeconds: 1, onEvent: pacedBy(10) });
  expect(result).toMatchObject({ answer: Array(100).fill("w").join(" "), stopReason: "time-limit" });
});

test("a reasoning effort reaches the prompt, with a warning where the template ignores it", async () => {
  for (const takesEffort of [true, false]) {
    const model = watchedModel(["The answer is: 1"], { takesEffort });
    const { warnings } = await solve(QUESTION, { model, reasoningEffort: "low" });
    expect([model.prompts[0].reasoningEffort, warnings.length]).toEqual(["low", takesEffort ? 0 : 1]);
  }
});

const words = (count) => Array(count).fill(" w");

/** Each sample reasons for its length and answers 42. When cued, it answers 7. */
const reasoners = (lengths) =>
  scriptedModel(({ text, sample }) => {
    const reasoning = words(lengths[sample % lengths.length]).map((word) => ({ text: word, topConfidence: 3 }));
    return text.endsWith("is:") ? " 7" : [...reasoning, " The answer is:", " 42"];
  });

test.each([
  ["cons@8", [80], 200, "42", 1],
  ["think@16", [400], 1000, "42", null],
  ["long@2", [10, 500], 200, "42", null],
  ["cons@16:budget=10", [99], 150, "7", 1],
])("%s drops the samples that the cap gave no chance to answer", async (strategy, lengths, cap, answer, confidence) => {
  const result = await solve(QUESTION, { model: reasoners(lengths), strategy, maxTotalTokens: cap });
  expect(result).toMatchObject({ answer, confidence, stopReason: "token-limit" });
  expect(result.candidates.at(-1)).toMatchObject({ status: "dropped", answer: null });
});

test.each(["cons@16:budget=30", "short@16:m=8"])(
  "under a tight cap %s finishes a sample before it starts one",
  async (strategy) => {
    const model = scriptedModel([[...words(20), "</think>", ...words(20), " The answer is:", " 42"]], {
      thinking: "template",
    });
    const { tally } = await solve(QUESTION, { model, strategy, maxTotalTokens: 200 });
    expect(tally).toEqual([{ answer: "42", count: 4, weight: 4 }]);
  },
);

const coder = () => scriptedModel([["```", "\n", ...words(85), "\n```"]]);

test.each([
  ["single", "done"],
  ["adaptive@4:threshold=0.8", "token-limit"],
])("when a long answer ends within the kept allowance, %s stops as %s", async (strategy, stopReason) => {
  const result = await solve(QUESTION, { model: coder(), strategy, answerType: "code", maxTotalTokens: 100 });
  expect([result.candidates[0].status, result.stopReason]).toEqual(["finished", stopReason]);
});

test("a reply that ends in the last quarter of the time was not stopped by it", async () => {
  const result = await solve("Write a poem.", { model: coder(), maxSeconds: 1, onEvent: pacedBy(10) });
  expect(result).toMatchObject({ stopReason: "done", warnings: [] });
});

test("a warm-up that the cap cut to one sample is not a consensus", async () => {
  const result = await solve(QUESTION, { model: reasoners([80]), strategy: "deepconf@32", maxTotalTokens: 120 });
  expect(result).toMatchObject({ answer: "42", stopReason: "token-limit" });
});

test.each(["maxTokens", "maxTotalTokens"])("direct may use all of %s for a long answer", async (limit) => {
  const result = await solve(QUESTION, { model: coder(), strategy: "direct", answerType: "code", [limit]: 100 });
  expect(result).toMatchObject({ stopReason: "done", candidates: [{ status: "finished", tokens: 89 }] });
});

test("a budget below the prefix makes the prefixes cheaper", async () => {
  const result = await solve(QUESTION, { model: reasoners([99]), strategy: "think@16:budget=10", maxTotalTokens: 500 });
  expect(result).toMatchObject({ stopReason: "done", candidates: { length: 16 } });
});
