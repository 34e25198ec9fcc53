import fc from "fast-check";
import { expect, test } from "vitest";
import { FakeLocalModel } from "../../../test/support/fake-engine.js";
import { endingOrder, launch, modelWithLengths, runOn } from "../../../test/support/runs.js";
import { holds } from "../../../test/support/seeded.js";
import { ScriptedModel } from "../../models/scripted.js";

const lengthLists = fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 1, maxLength: 6 });
const sum = (values) => values.reduce((total, value) => total + value, 0);
const shortestFirst = (lengths) => [...lengths.keys()].sort((a, b) => lengths[a] - lengths[b] || a - b);

test("extends end shortest first with ties in launch order, however unevenly the model serves them", async () => {
  await holds(
    fc.asyncProperty(lengthLists, fc.array(fc.integer({ min: 1, max: 4 })), async (lengths, periods) => {
      const unseen = [...lengths];
      const lengthOf = new Map();
      const model = new FakeLocalModel({
        serves(branch, step) {
          if (!lengthOf.has(branch)) lengthOf.set(branch, unseen.shift());
          return step % (periods[branch] ?? 1) === 0;
        },
        next: ({ branch, position }) => (position + 1 < lengthOf.get(branch) ? "w" : undefined),
      });
      const { value, usage } = await runOn(model, (run) => {
        launch(run, lengths.length);
        return endingOrder(run);
      });
      expect(value).toEqual(shortestFirst(lengths));
      expect(usage).toMatchObject({ generatedTokens: sum(lengths), chainTokens: Math.max(...lengths) });
    }),
  );
});

test("tokens that pass with no pause give the same endings, waits and bill", async () => {
  const eager = (model) => ({
    async connect() {
      const connection = await model.connect({});
      // A scripted model makes its tokens before its promise is returned.
      const advanceAtOnce = () => {
        const before = model.generatedTokens;
        void connection.advance();
        return model.generatedTokens > before;
      };
      return { ...connection, advanceAtOnce };
    },
  });
  const moves = fc.array(fc.tuple(fc.nat(8), fc.constantFrom("wait", "launch", "drop", "watch")), { maxLength: 6 });
  await holds(
    fc.asyncProperty(lengthLists, moves, fc.integer({ min: 10, max: 200 }), async (lengths, script, maxTotalTokens) => {
      async function strategy(run) {
        const { branches, segments } = launch(run, lengths.length, { maxTokens: 10 });
        const seen = [];
        for (const [within, move] of script) {
          seen.push((await run.next({ within }))?.id);
          if (move === "drop") branches[within % branches.length].release();
          if (move === "launch") segments.push(...launch(run, 1).segments);
          if (move === "watch") segments.push(...launch(run, 1, { until: () => true }).segments);
        }
        return [seen, await Promise.all(segments)];
      }
      const paused = await runOn(modelWithLengths(lengths), strategy, { maxTotalTokens });
      expect(await runOn(eager(modelWithLengths(lengths)), strategy, { maxTotalTokens })).toEqual(paused);
    }),
    200,
  );
});

test("a tie goes by the order of the extends, not of the branches", async () => {
  const { value } = await runOn(modelWithLengths([4]), (run) => {
    for (const branch of [run.open(), run.open(), run.open()].reverse()) branch.extend();
    return endingOrder(run);
  });
  expect(value).toEqual([2, 1, 0]);
});

test("a released branch is charged up to the tick of its release", async () => {
  await holds(
    fc.asyncProperty(lengthLists, fc.nat(5), async (lengths, pick) => {
      const awaited = 1 + (pick % lengths.length);
      const model = modelWithLengths(lengths);
      const { value, usage } = await runOn(model, async (run) => {
        const { branches, segments } = launch(run, lengths.length);
        for (let count = 0; count < awaited; count++) await run.next();
        for (const branch of branches) branch.release();
        return Promise.all(segments);
      });
      const tick = lengths[shortestFirst(lengths)[awaited - 1]];
      const charged = lengths.map((length) => Math.min(length, tick));
      expect(value.map(({ tokens }) => tokens)).toEqual(charged);
      expect(value.map(({ finish }) => finish)).toEqual(lengths.map((length) => (length > tick ? "released" : "end")));
      expect(usage).toMatchObject({ generatedTokens: sum(charged), chainTokens: tick });
      expect(model.generatedTokens).toBe(sum(charged));
    }),
  );
});

test("next({ within }) waits that many ticks, the last one included", async () => {
  await holds(
    fc.asyncProperty(lengthLists, fc.nat(12), async (lengths, within) => {
      const { value, usage } = await runOn(modelWithLengths(lengths), (run) => {
        launch(run, lengths.length);
        return run.next({ within });
      });
      const shortest = Math.min(...lengths);
      const waited = Math.min(shortest, within);
      expect(value?.id).toBe(shortest <= within ? lengths.indexOf(shortest) : undefined);
      expect(usage).toMatchObject({ chainTokens: waited, generatedTokens: waited * lengths.length });
    }),
  );
});

test("each wait counts from the tick at which it begins", async () => {
  const { value, usage } = await runOn(modelWithLengths([2, 9, 50]), async (run) => {
    launch(run, 3);
    const ids = [];
    for (const within of [3, 3, 3, 3]) ids.push((await run.next({ within }))?.id);
    return ids;
  });
  expect(value).toEqual([0, undefined, undefined, 1]);
  expect(usage.chainTokens).toBe(9);
});

test("a branch launched later starts at that tick", async () => {
  const { value, usage } = await runOn(modelWithLengths([3, 6, 4]), async (run) => {
    launch(run, 2);
    await run.next();
    launch(run, 1);
    return endingOrder(run);
  });
  expect(value).toEqual([1, 2]);
  expect(usage).toMatchObject({ chainTokens: 7, generatedTokens: 13, calls: 3 });
});

test("an unfinished sample hides its text and its length", async () => {
  const { value } = await runOn(modelWithLengths([20]), async (run) => {
    const [branch] = launch(run, 1).branches;
    await run.next({ within: 10 });
    return [branch.text, branch.tokens, branch.last, branch.candidate().answer];
  });
  expect(value).toEqual(["", 0, undefined, null]);
});

test("next() gives nothing when nothing runs, and never a released branch", async () => {
  const { value, usage } = await runOn(modelWithLengths([2, 2, 9]), async (run) => {
    const idle = await run.next();
    const { branches } = launch(run, 3);
    await run.next();
    branches[1].release();
    const waiting = run.next();
    branches[2].release();
    return [idle, await waiting];
  });
  expect(value).toEqual([undefined, undefined]);
  expect(usage.chainTokens).toBe(2);
});

test("until ends a segment after the token that it accepts, and the branch can go on", async () => {
  const reply = [-1, -1, -5, -1].map((logprob, index) => ({ text: `${index}`, logprob }));
  const { value, usage } = await runOn(new ScriptedModel([reply]), async (run) => {
    const branch = run.open();
    return [await branch.extend({ until: ({ logprob }) => logprob < -2 }), branch.candidate(), await branch.extend()];
  });
  expect(value).toMatchObject([
    { text: "012", tokens: 3, finish: "until" },
    { status: "dropped", answer: null },
    { text: "3", finish: "end" },
  ]);
  expect(usage.generatedTokens).toBe(5);
});

test("no mix of extends, forks, releases and forced answers passes the total cap", async () => {
  const plans = fc.array(
    fc.array(fc.tuple(fc.constantFrom("extend", "extend", "force", "fork", "drop", "until"), fc.nat(15)), {
      maxLength: 4,
    }),
    { maxLength: 5 },
  );
  async function follow(run, plan) {
    let branch = run.open();
    for (const [move, maxTokens] of plan) {
      if (move === "extend") await branch.extend({ maxTokens });
      if (move === "until") await branch.extend({ maxTokens, until: () => true });
      if (move === "force") await branch.forceAnswer();
      if (move === "fork") branch = branch.fork();
      if (move === "drop") {
        const spare = branch.fork();
        spare.extend();
        await run.next({ within: maxTokens });
        spare.release();
      }
    }
  }
  await holds(
    fc.asyncProperty(plans, fc.integer({ min: 1, max: 80 }), async (script, maxTotalTokens) => {
      const model = new ScriptedModel(({ sample }) => " w".repeat(3 + 7 * sample));
      const { usage } = await runOn(model, (run) => Promise.all(script.map((plan) => follow(run, plan))), {
        maxTotalTokens,
      });
      expect(model.generatedTokens).toBeLessThanOrEqual(maxTotalTokens);
      expect(usage.generatedTokens).toBe(model.generatedTokens);
      expect(usage.chainTokens).toBeLessThanOrEqual(usage.generatedTokens);
    }),
    200,
  );
});

test("a tight cap finishes fewer samples instead of cutting them all short", async () => {
  const { value, limited } = await runOn(modelWithLengths([30]), (run) => Promise.all(launch(run, 5).segments), {
    maxTotalTokens: 96,
  });
  expect(value.map(({ tokens, finish }) => `${tokens} ${finish}`)).toEqual([
    "30 end",
    "30 end",
    "20 token-limit",
    "0 token-limit",
    "0 token-limit",
  ]);
  expect(limited).toBe(true);
});

test("a released branch gives its grant to one that waits", async () => {
  const { value, limited } = await runOn(
    modelWithLengths([500, 60]),
    async (run) => {
      const { branches, segments } = launch(run, 2);
      await run.next({ within: 5 });
      branches[0].release();
      return segments[1];
    },
    { maxTotalTokens: 100 },
  );
  expect([value.finish, limited]).toEqual(["end", false]);
});

test("a sample that is paid for gets its answer before a waiting one starts", async () => {
  const started = [];
  await runOn(
    modelWithLengths([500]),
    async (run) => {
      const { segments } = launch(run, 2, { maxTokens: 30 });
      await (await run.next()).forceAnswer();
      await segments[1];
    },
    { maxTotalTokens: 64, onEvent: ({ type, branch }) => type === "extend" && started.push(branch) },
  );
  expect(started).toEqual([0, 0, 1]);
});
