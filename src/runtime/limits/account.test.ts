import fc from "fast-check";
import { expect, test } from "vitest";
import { QUESTION, runOn } from "../../../test/support/runs.js";
import { holds } from "../../../test/support/seeded.js";
import { solve, UpstreamError } from "../../index.js";
import { ScriptedModel } from "../../models/scripted.js";
import { handleFor } from "../../session/handles.js";
import { sample } from "../../strategies/sampler.js";
import { CostBudget } from "./cost-budget.js";

const PROMPT_TOKENS = 20;
const prices = { prompt: 1e6, generated: 3e6 };
const outage = new UpstreamError(503, "The server is down.");

/**
 * Bills every request's prompt, and keeps its own books. `fate(i)` is "cut" or "down" for a request i that breaks
 * after two tokens: the first is tried again, the second is given up.
 */
function server(lengths, fate = (_request) => undefined) {
  const scripted = new ScriptedModel(({ text, sample }) =>
    text.endsWith("is:") ? " 7" : [...Array(lengths[sample % lengths.length]).fill(" w"), " The answer is:", " 42"],
  );
  const books = { requests: 0, extra: 0 };
  const connect = async () => {
    const connection = await scripted.connect();
    const usage = { promptTokens: 0, cachedTokens: 0 };
    const billed = (track) => {
      const [generate, fork] = [track.generate.bind(track), track.fork.bind(track)];
      track.fork = () => billed(fork());
      track.promptBound = () => PROMPT_TOKENS;
      track.generate = (request, listener) => {
        for (;;) {
          const broken = fate(books.requests++);
          usage.promptTokens += PROMPT_TOKENS;
          if (!broken) return generate(request, listener);
          const made = Math.min(2, request.maxTokens);
          books.extra += made;
          if (broken === "down") return listener.lose(outage, made);
          if (!listener.restart(made)) return listener.lose(outage);
        }
      };
      return track;
    };
    return { ...connection, usage, open: (prompt) => billed(connection.open(prompt)) };
  };
  const generated = () => scripted.generatedTokens + books.extra;
  const bill = () => books.requests * PROMPT_TOKENS + 3 * generated();
  return handleFor({ connect }, { name: "server", connect, generated, bill });
}

test("no strategy passes the cap on cost or on tokens, and the bill is the server's, whatever breaks", async () => {
  const options = fc.record({
    strategy: fc.constantFrom("single", "cons@6", "adaptive@9", "short@5", "budget@9:extensions=1", "universal@3"),
    maxCost: fc.integer({ min: 1, max: 2000 }),
    maxTokens: fc.integer({ min: 1, max: 60 }),
    maxTotalTokens: fc.option(fc.integer({ min: 1, max: 300 }), { nil: undefined }),
  });
  const lengths = fc.array(fc.nat(50), { minLength: 1, maxLength: 4 });
  const fates = fc.array(fc.constantFrom(undefined, undefined, undefined, "cut", "down"), { maxLength: 12 });
  await holds(
    fc.asyncProperty(options, lengths, fates, async (given, replies, breaks) => {
      const model = server(replies, (request) => breaks[request]);
      const result = await solve(QUESTION, { ...given, model, prices }).catch(
        (error) => void expect(error).toBe(outage),
      );
      expect(model.bill()).toBeLessThanOrEqual(given.maxCost);
      expect(model.generated()).toBeLessThanOrEqual(given.maxTotalTokens ?? Number.POSITIVE_INFINITY);
      if (result?.usage) expect(result.usage).toMatchObject({ cost: model.bill(), generatedTokens: model.generated() });
    }),
    400,
  );
});

test("a tight cap on cost finishes fewer samples, and says so", async () => {
  const result = await solve(QUESTION, {
    model: server([10]),
    strategy: "cons@8",
    maxTokens: 40,
    prices,
    maxCost: 300,
  });
  expect(result).toMatchObject({ answer: "42", stopReason: "cost-limit", tally: [{ count: 2 }] });
  expect(result.warnings).toContain("The cap of 300 on cost ended the run early.");
});

test("a cap on cost needs prices", async () => {
  await expect(solve(QUESTION, { model: server([1]), maxCost: 1 })).rejects.toThrow(
    "maxCost needs to know what tokens cost",
  );
});

test("a lost sample is charged and reported, and is no vote against the answer", async () => {
  const model = server([3], (request) => (request < 2 ? "down" : undefined));
  const result = await solve(QUESTION, { model, strategy: "cons@4" });
  expect(result.candidates.map(({ status }) => status)).toEqual(["failed", "failed", "finished", "finished"]);
  expect(result).toMatchObject({ answer: "42", confidence: 1, usage: { generatedTokens: 2 * 2 + 2 * 6 } });
  expect(result.warnings).toEqual(["2 samples were lost, and charged: The server is down."]);
});

test("with fewer than half of its samples left, a question fails", async () => {
  const model = server([3], (request) => (request < 3 ? "down" : undefined));
  await expect(solve(QUESTION, { model, strategy: "cons@4" })).rejects.toBe(outage);
});

test("questions that share a costBudget get all their samples or fail, and never overdraw it", async () => {
  const model = server([10]);
  const sharedBudget = new CostBudget(1000);
  const ask = () => runOn(model, (run) => sample(run, 2), { prices, sharedBudget, maxTokens: 40 });
  const asked = await Promise.allSettled(Array.from({ length: 12 }, ask));
  const answered = asked.filter(({ status }) => status === "fulfilled");
  expect(answered.length).toBeGreaterThan(3);
  for (const { value } of answered) expect(value.value.map(({ status }) => status)).toEqual(["finished", "finished"]);
  expect(new Set(asked.map(({ reason }) => reason?.code))).toEqual(new Set([undefined, "cost-limit"]));
  expect([sharedBudget.spent, sharedBudget.isHeld]).toEqual([model.bill(), false]);
  expect(model.bill()).toBeLessThanOrEqual(1000);
});
