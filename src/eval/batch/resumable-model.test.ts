import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { scratchFolder } from "../../../test/support/data-files.js";
import { loopback } from "../../../test/support/loopback.js";
import { holds } from "../../../test/support/seeded.js";
import { loadDataset } from "../../datasets/load.js";
import { RemoteModel } from "../../models/remote/remote-model.js";
import { handleFor } from "../../session/handles.js";
import { modelFor } from "../../session/models.js";
import { solve } from "../../session/solve.js";
import { answerRows } from "./answer-rows.js";
import { resumableModel } from "./resumable-model.js";
import { SampleStore } from "./sample-store.js";

const STRATEGIES = ["cons@6", "auto@12", "adaptive@8", "cons@3:budget=6", "budget@40", "rci"];
const prices = { prompt: 0, generated: 1e6 };

function reply({ seed, written }) {
  if (written.includes("</think>")) return ` ${seed % 2}`;
  return `${written ? "" : "<think>"}${" hm".repeat(2 + (seed % 9))}</think>${" so".repeat(seed % 40)}\nThe answer is ${seed % 2}.`;
}

test("under any cap, runs add up to the answers of one run with none, and each keeps to its cap", async () => {
  const { options: server, asked, billed } = await loopback({ dialect: "vllm", thinks: true, reply });
  const dataset = await loadDataset([{ question: "What is 1 + 0?" }, { question: "What is 0 + 1?" }], {
    withoutAnswers: true,
  });
  const output = { render: (outcomes) => Buffer.from(JSON.stringify(outcomes)), isVersion1Output: () => false };
  const usual = { model: { name: "m", model: "m", ...server }, maxTokens: 48, prices, ...output };
  const requestsFrom = (start) =>
    asked.slice(start).map(({ body, seed }) => JSON.stringify({ ...body, seed, n: undefined }));

  const resumes = async (strategy, seed, cap) => {
    const folder = scratchFolder();
    const run = (name, maxCost) => answerRows(dataset, { ...usual, strategy, seed, maxCost, out: join(folder, name) });
    const whole = await run("whole.json");
    const start = asked.length;
    for (let runs = 1; ; runs++) {
      const before = billed.generatedTokens;
      const { outcomes } = await run("capped.json", cap);
      expect(billed.generatedTokens - before).toBeLessThanOrEqual(cap);
      expect(runs).toBeLessThan(100);
      if (outcomes.some(({ failure }) => failure)) continue;
      // A strategy that stops early looks at the order in which samples end, which waiting for money changes.
      if (/^(auto|adaptive)/.test(strategy)) break;
      expect(outcomes).toEqual(whole.outcomes);
      break;
    }
    expect(new Set(requestsFrom(start)).size).toBe(asked.length - start);
  };
  await holds(
    fc.asyncProperty(fc.constantFrom(...STRATEGIES), fc.nat(1000), fc.integer({ min: 50, max: 200 }), resumes),
    24,
  );
});

test("a reply that the strategy halted and went on from is stored, and one that it cancelled is not", async () => {
  const { options, asked } = await loopback({ dialect: "vllm", thinks: true, reply });
  const path = join(scratchFolder(), "row.jsonl");
  const strategy = async (run) => {
    const [kept, cancelled] = [run.open(), run.open()];
    const { finish } = await kept.extend({ thoughtOnly: true });
    await kept.forceAnswer();
    void cancelled.extend();
    await run.next({ within: 0 });
    await run.next({ within: 1 });
    return { answer: kept.candidate().answer, text: `${finish} ${kept.thinking}` };
  };
  const run = async () => {
    const resumption = { store: await SampleStore.open(path), identity: "m", refund() {} };
    const model = handleFor(resumableModel(await modelFor("m", options), resumption), { name: "m" });
    const { answer, text } = await solve("What is 1 + 0?", { model, strategy, seed: 1, maxTokens: 48 });
    resumption.store.close();
    return { answer, text, requests: asked.splice(0).length };
  };
  const first = await run();
  expect(first).toMatchObject({ text: expect.stringMatching(/^thought +hm/), requests: 3 });
  expect(await run()).toEqual({ ...first, requests: 1 });
});

describe("a model that only its replies show to think", () => {
  const thinkers = [{ hiddenTokens: 1400 }, { reply: `<think>${" hm".repeat(1400)}</think>The answer is 42.` }];

  async function rowOn(script) {
    const { options, asked } = await loopback(script);
    const path = join(scratchFolder(), "row.jsonl");
    const run = async (more = {}) => {
      const resumption = { store: await SampleStore.open(path), identity: "m", refund() {} };
      // A new process knows nothing of the server.
      const remote = new RemoteModel("m", options);
      const model = handleFor(resumableModel(remote, resumption), { name: "m" });
      const { answer } = await solve("What is 6 times 7?", { model, strategy: "cons@2", seed: 1, ...more });
      resumption.store.close();
      await remote.close();
      return { answer, requests: asked.splice(0).length };
    };
    return run;
  }

  test.each(thinkers)("does not pay again for replies that had room to think (%#)", async (script) => {
    const run = await rowOn(script);
    expect(await run()).toEqual({ answer: "42", requests: 4 });
    expect(await run()).toEqual({ answer: "42", requests: 0 });
  });

  test.each(thinkers)("draws again a stored reply that had none (%#)", async (script) => {
    const run = await rowOn(script);
    await run({ maxTokens: 1024 });
    expect(await run()).toEqual({ answer: "42", requests: 2 });
  });
});
