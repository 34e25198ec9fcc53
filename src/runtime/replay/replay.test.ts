import fc from "fast-check";
import { expect, test } from "vitest";
import { seededModel, sums } from "../../../test/support/evaluations.js";
import { taskOf } from "../../../test/support/runs.js";
import { holds } from "../../../test/support/seeded.js";
import { evaluate, solve } from "../../index.js";
import { STRATEGIES } from "../../strategies/registry.js";
import { parseStrategy, verifierNeeder } from "../../strategies/spec.js";
import { seedFor } from "../../support/digest.js";
import { replayRun } from "./replay-run.js";

/** Every registered strategy that a pool can serve, at a small size. Those that need gold answers have no live run. */
const REGISTERED = STRATEGIES.filter(({ family, mark, staged }) => family !== "correction" && !mark && !staged)
  .map(({ name, size }) => (size ? `${name}@8` : name))
  .filter((spec) => !parseStrategy(spec).needs.isLive);

/** Options that make these short replies meet each rule. */
const VARIANTS = [
  ...["short@6:m=2", "think@6:prefix=8", "self-certainty@6:prefix=8,keep=0.3"],
  ...["deepconf@8:warmup=3,window=4", "deepconf@5:mode=offline,score=tail,window=4"],
  ...["budget@0", "cons@4:budget=12", "adaptive@8:budget=6", "think@4:prefix=5,budget=10"],
  ...["auto@12", "auto@12:effort=0.2", "auto@8:budget=9"],
];

const byLength = ({ steps }) => steps.map((step) => (step.length % 10) / 10);

test("replay and live give the same answer and the same bill for the same samples", async () => {
  const [{ id, question, answer }] = sums(1);
  const settings = fc.record({ seed: fc.nat(1e6), maxTokens: fc.constantFrom(32, 100) });
  await holds(
    fc.asyncProperty(settings, fc.constantFrom(undefined, "template"), async ({ seed, maxTokens }, thinking) => {
      const model = seededModel({ thinking });
      const verifier = seed % 2 === 0 ? byLength : undefined;
      const { rows } = await evaluate([{ id, question, answer }], {
        models: [model],
        strategies: [...REGISTERED, ...VARIANTS].filter((spec) => verifier || !verifierNeeder(parseStrategy(spec))),
        verifier,
        shuffles: 1,
        seed,
        maxTokens,
      });
      for (const row of rows) {
        const live = await solve(question, {
          model,
          strategy: row.strategy,
          verifier,
          seed: seedFor(seed, id),
          maxTokens,
        });
        const { generatedTokens: tokens, chainTokens, promptTokens } = live.usage;
        const kept = live.candidates.filter(({ status }) => status !== "dropped");
        const cutOff = kept.filter(({ status }) => status === "cut-off").length / Math.max(1, kept.length);
        expect(row).toMatchObject({
          strategy: row.strategy,
          // A pool has no scores for samples that a budget cut, so that row ran live.
          secondsEstimated: !(verifier && /^auto.*budget/.test(row.strategy)),
          accuracy: Number(live.answer === answer),
          tokens,
          chainTokens,
          promptTokens,
          cutOff,
        });
      }
    }),
    40,
  );
});

const sampleOf = (tokens) => ({
  answer: String(tokens),
  tokens,
  finish: "finished",
  scores: {},
  series: {},
  probes: [],
});

async function replay(lengths, body) {
  const recording = { model: "m", task: taskOf({ type: "number" }), samples: lengths.map(sampleOf), promptTokens: 0 };
  let value = null;
  const { usage } = await replayRun(recording, async (run) => {
    value = await body(run);
    return { answer: null, text: "" };
  });
  return { value, usage };
}

test("next() reports endings by tick and then by launch order, and an unfinished sample hides its answer", async () => {
  const { value, usage } = await replay([30, 10, 10, 99], async (run) => {
    const branches = [0, 1, 2, 3].map(() => run.open());
    for (const branch of branches) void branch.extend();
    const seen = [await run.next({ within: 9 }), await run.next({ within: 1 }), await run.next(), await run.next()];
    return [...seen.map((branch) => branch?.id), branches[3].tokens, branches[3].candidate().answer];
  });
  expect(value).toEqual([undefined, 1, 2, 0, 0, null]);
  expect(usage).toMatchObject({ generatedTokens: 80, chainTokens: 30 });
});

test.each([
  ["appended text", (run) => run.open().append("Wait")],
  ["another prompt", (run) => run.open({ messages: [] })],
  ["a stop string", (run) => run.open().extend({ stop: ["\n"] })],
])("%s is refused", async (_, body) => {
  await expect(replay([5], body)).rejects.toMatchObject({ code: "unsupported" });
});
