/** A vote pays for its prompt about once: through `n`, or behind a sample that fills the server's cache. */
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { promptOf, RATES, startBillingUpstream } from "../../../bench/support/billing-upstream.js";
import { loopback, type Script, tokensOf } from "../../../test/support/loopback.js";
import { PATIENTLY } from "../../../test/support/processes.js";
import { PRICES } from "../../session/options/model-rows.js";
import { solve } from "../../session/solve.js";

vi.mock("../../support/http.js", async (original) => ({ ...(await original<object>()), backoffMs: () => 1 }));

const QUESTION = "What is 6 times 7?";
const LONG = promptOf(5000);
/** A plain prompt token costs 1. */
const prices = { prompt: 1e6, generated: 0, cached: RATES.cached * 1e6 };

async function billed(dialect, takesN, options = {}, question = LONG) {
  const { options: server, bill, stop } = await startBillingUpstream({ takesN });
  onTestFinished(stop);
  const result = await solve(question, { ...server, dialect, strategy: "cons@8", prices, ...options });
  expect(result.usage.cost).toBeCloseTo(bill.tokens);
  return { ...result, bill };
}

async function ask(script: Script, options = {}, question = QUESTION) {
  const server = await loopback(script);
  const result = await solve(question, { ...server.options, strategy: "cons@4", seed: 1, ...options });
  const requests = server.seen.filter(({ body }) => body.stream).map(({ body }) => body);
  return { ...result, server, requests, sizes: requests.map(({ n = 1 }) => n) };
}

describe("the bill for a long prompt", () => {
  test.each([
    ["openai", true, 1],
    ["openai", false, 8],
    ["anthropic", false, 8],
  ])("is at most 2.2 prompts for cons@8 on %s (n: %s)", async (dialect, takesN, requests) => {
    const { answer, bill, usage, tally } = await billed(dialect, takesN);
    expect([answer, tally[0]?.count, bill.requests, usage.estimated]).toEqual(["42", 8, requests, false]);
    expect(bill.prompts).toBeLessThanOrEqual(2.2);
  });

  test("is lower for a strategy that may cancel, too", async () => {
    expect((await billed("anthropic", false, { strategy: "auto" })).bill.prompts).toBeCloseTo(1.25 + 2 * 0.1);
  });

  test("has no write that nothing will read", async () => {
    expect((await billed("anthropic", false, { strategy: "single" })).bill.prompts).toBe(1);
  });

  test("stays under a cap that a plain prompt would fit and a written one would not", async () => {
    const { usage, stopReason } = await billed("openai", true, { maxCost: 22_000 });
    expect([usage.cost, stopReason]).toEqual([0, "cost-limit"]);
  });
});

test.each([{ extends: "openai", cache: false }, "generic"])(
  "a cap holds on %j, whose server writes to its cache unasked",
  async (dialect) => {
    const { options: server, bill, stop } = await startBillingUpstream();
    onTestFinished(stop);
    // The first sample shows the prompt's count. The next eight fit as plain prompts, and not as written ones.
    const strategy = async (run) => {
      const root = run.open();
      await root.fork().extend();
      await Promise.all(Array.from({ length: 8 }, () => root.fork().extend()));
      return { answer: null, text: "" };
    };
    const everyTime = { ...prices, cached: undefined };
    let mostOpen = 0;
    const onEvent = ({ type }) => {
      if (type === "extend" && bill.requests === 1) mostOpen++;
    };
    await solve(LONG, { ...server, dialect, strategy, prices: everyTime, maxCost: 48_000, onEvent });
    expect(bill.prompts).toBeGreaterThan(1.2);
    expect(1.25 * 5000 * (1 + mostOpen)).toBeLessThanOrEqual(48_000);
  },
);

test("a short prompt is not marked, and no sample waits for another", async () => {
  let arrived = 0;
  const pace = () => expect.poll(() => arrived, PATIENTLY).toBe(4);
  const { requests } = await ask({ dialect: "anthropic", pace, fault: () => void arrived++ });
  expect(requests.filter((body) => "cache_control" in body)).toEqual([]);
});

test("when the leader is refused another leads, and all share one key", async () => {
  const fault = ({ index }) => (index === 0 ? { status: 503 } : undefined);
  const { answer, requests } = await ask({ dialect: "openai", fault }, { strategy: "long@3" }, LONG);
  expect([answer, requests.length]).toEqual(["42", 4]);
  expect([...new Set(requests.map((body) => body.prompt_cache_key))]).toEqual([expect.any(String)]);
});

describe("n", () => {
  const reply = ({ seed }) => `So${" so".repeat(seed % 7)}\nThe answer is ${seed % 1000}.`;

  test.each([
    ["vllm", false, [6]],
    ["vllm", true, [6]],
    ["llama.cpp", false, [4, 2]],
    ["llama.cpp", true, [4, 2]],
    ["openai", false, [6]],
  ] as const)(
    "on %s (raw: %s) gives each sample its text and count, again for a seed",
    async (dialect, thinks, sizes) => {
      const [one, again] = await Promise.all([1, 2].map(() => ask({ dialect, reply, thinks }, { strategy: "cons@6" })));
      expect(one.sizes).toEqual(sizes);
      expect(one.tally).toHaveLength(6);
      expect(one.usage).toMatchObject({ ...one.server.billed, estimated: false });
      for (const { text, tokens } of one.candidates) expect(tokens).toBe(tokensOf(text).length + 1);
      expect(again.candidates).toEqual(one.candidates);
    },
  );

  test("draws the samples that separate requests would, so that a pool or a stopped run matches", async () => {
    const asked = [{}, { maxSeconds: 60 }].map((options) => ask({ dialect: "vllm", reply }, options));
    const [together, apart] = await Promise.all(asked);
    expect([together.sizes, together.candidates]).toEqual([[4], apart.candidates]);
  });

  test("shares out reasoning that only a total shows, and is kept after a refusal", async () => {
    const { usage, server, sizes } = await ask({ dialect: "openai", reply, hiddenTokens: 100 });
    expect(usage).toMatchObject({ ...server.billed, reasoningTokens: 400, estimated: false });
    expect(sizes).toEqual([4, 4]);
  });

  test.each([{ strategy: "short@4" }, { strategy: "long@4" }, { maxSeconds: 60 }, { temperature: 0 }])(
    "is not used with %j",
    async (options) => expect(Math.max(...(await ask({ dialect: "vllm" }, options)).sizes)).toBe(1),
  );

  test("is given up where it is ignored, and nothing is billed twice", async () => {
    const { usage, server, sizes, tally } = await ask({ dialect: "openai", ignores: ["n"] }, { retries: 0 });
    expect([sizes, tally[0]?.count]).toEqual([[4, 1, 1, 1], 4]);
    expect(usage).toMatchObject({ ...server.billed, estimated: false });
  });

  test.each(["reset", "end", "garble", "error"] as const)(
    "keeps the whole replies when a stream breaks by %s",
    async (how) => {
      const script: Script = {
        dialect: "vllm",
        reply: ({ index }) => `${index === 0 ? "" : "so ".repeat(20)}The answer is 42.`,
        fault: ({ index }) => (index === 0 ? { after: 40, how } : undefined),
      };
      const { sizes, tally, usage } = await ask(script);
      expect([sizes, tally[0]?.count, usage.estimated]).toEqual([[4, 3], 4, true]);
    },
  );

  test("gives no sample a share of hidden reasoning beyond its limit, so that a cap holds", async () => {
    const uneven = ({ index }) => `${"so ".repeat(index % 2 === 0 ? 0 : 60)}The answer is 42.`;
    const script: Script = { dialect: "openai", reply: uneven, hiddenTokens: 100 };
    const limits = { strategy: "cons@8", maxTokens: 200, maxTotalTokens: 850 };
    const { candidates, server, usage } = await ask(script, limits);
    expect(server.billed.generatedTokens).toBeLessThanOrEqual(850);
    expect(Math.max(...candidates.map(({ tokens }) => tokens))).toBeLessThanOrEqual(200);
    expect(usage.generatedTokens).toBe(server.billed.generatedTokens);
  });

  test("keeps the reservation of a sample that is released while its request runs on", async () => {
    let [isReleased, left] = [false, 0];
    const pace = (_asked, event) => (event === 12 ? expect.poll(() => isReleased, PATIENTLY).toBe(true) : undefined);
    const strategy = async (run) => {
      const root = run.open();
      const [kept, dropped] = [root.fork(), root.fork()];
      const whole = kept.extend({ together: true });
      void dropped.extend({ together: true });
      await run.next({ within: 2 });
      dropped.release();
      isReleased = true;
      await whole;
      left = run.room().totalTokens;
      return { answer: null, text: "" };
    };
    const script: Script = { dialect: "vllm", reply: "on ".repeat(80), pace };
    const { server, sizes } = await ask(script, { strategy, maxTokens: 200, maxTotalTokens: 1000 });
    expect(sizes).toEqual([2]);
    expect(left).toBeLessThanOrEqual(1000 - server.billed.generatedTokens);
  });

  test("gives a branch and its forks different seeds", async () => {
    const strategy = async (run) => {
      const roots = Array.from({ length: 8 }, () => run.open());
      await Promise.all(roots.flatMap((root) => [root, root.fork()]).map((branch) => branch.extend()));
      return { answer: null, text: "" };
    };
    const { requests } = await ask({ dialect: "vllm" }, { strategy });
    expect(new Set(requests.map(({ seed }) => seed)).size).toBe(16);
  });

  test.each([
    [500, "Only one completion choice is allowed"],
    [400, "Bad request"],
  ])("is given up after a %i that says: %s", async (status, message) => {
    const fault = ({ body }) => (body.n ? { status, body: JSON.stringify({ error: { message } }) } : undefined);
    const { sizes, tally } = await ask({ dialect: "vllm", fault });
    expect([sizes, tally[0]?.count]).toEqual([[4, 1, 1, 1, 1], 4]);
  });

  test("holds the limit on a server that ignores it", async () => {
    const script: Script = { dialect: "openai", reply: "on ".repeat(500), ignores: ["length"] };
    const { candidates } = await ask(script, { maxTokens: 5, answerType: "free" });
    expect(candidates).toMatchObject(Array(4).fill({ text: "on on on on on", status: "cut-off" }));
  });

  test("closes its request when the question is aborted", async () => {
    const server = await loopback({ dialect: "vllm", pace: () => new Promise(() => {}) });
    const stop = new AbortController();
    const solving = solve(QUESTION, { ...server.options, strategy: "cons@4", signal: stop.signal });
    await expect.poll(() => server.asked.length, PATIENTLY).toBe(4);
    stop.abort(new Error("enough"));
    await expect(solving).rejects.toThrow("enough");
    await expect.poll(() => server.calls, PATIENTLY).toMatchObject({ open: 0, cancelled: 1 });
  });
});

test("--prices takes the cache's prices by name", () => {
  expect(PRICES.parse("3,15,cached=0.3,cacheWrite=6")).toEqual({
    prompt: 3,
    generated: 15,
    cached: 0.3,
    cacheWrite: 6,
  });
  for (const bad of ["3", "3,15,cache=1", "3,15,cached=", "3,15,1,1", "3,15,prompt=1"]) {
    expect(() => PRICES.parse(bad), bad).toThrow("Give two or three");
  }
});
