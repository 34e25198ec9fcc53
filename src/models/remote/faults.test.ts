import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { inspect } from "node:util";
import fc from "fast-check";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { type Fault, loopback, type Script } from "../../../test/support/loopback.js";
import { PATIENTLY } from "../../../test/support/processes.js";
import { holds } from "../../../test/support/seeded.js";
import { handleFor } from "../../session/handles.js";
import { loadModel } from "../../session/load.js";
import type { SolveOptions } from "../../session/options/table.js";
import { solve } from "../../session/solve.js";
import { RemoteModel } from "./remote-model.js";

vi.mock("../../support/http.js", async (original) => ({ ...(await original<object>()), backoffMs: () => 1 }));
afterEach(() => vi.unstubAllEnvs());

const QUESTION = "What is 6 times 7?";
const KEY = "secret/key+0123456789";
const never = new Promise(() => {});
const first =
  (count: number, fault: Fault): Script["fault"] =>
  ({ index }) =>
    index < count ? fault : undefined;

async function start(script: Script, options: SolveOptions = {}) {
  const server = await loopback(script);
  const solving = solve(QUESTION, { ...server.options, answerType: "number", strategy: "single", seed: 1, ...options });
  const nothingIsOpen = () => expect.poll(() => server.calls.open, PATIENTLY).toBe(0);
  return { server, solving, nothingIsOpen };
}

describe("a request that fails", () => {
  it.each([408, 409, 429, 500, 502, 503, 529])("with %i is tried again, and costs nothing", async (status) => {
    const { server, solving } = await start({ fault: first(2, { status }) });
    expect(await solving).toMatchObject({ answer: "42", usage: { ...server.billed, estimated: false }, warnings: [] });
    expect(new Set(server.asked.map(({ seed }) => seed)).size).toBe(1);
  });

  it.each<Fault>([
    { status: 400 },
    { status: 401 },
    { status: 404 },
    { status: 429, body: '{"error":{"message":"No credit","code":"insufficient_quota"}}' },
    { status: 500, headers: { "x-should-retry": "false" } },
    { status: 429, headers: { "retry-after": "86400" } },
  ])("for good is not, and keeps its status: %j", async (fault) => {
    const { server, solving } = await start({ fault: () => fault });
    await expect(solving).rejects.toMatchObject({
      name: "UpstreamError",
      status: (fault as { status: number }).status,
    });
    expect(server.asked).toHaveLength(1);
  });

  it("is given up after the retries", async () => {
    const { server, solving } = await start({ fault: () => ({ status: 503 }) }, { retries: 2 });
    await expect(solving).rejects.toThrow(/answered 503: The server is unwell\. .*--retries/);
    expect(server.asked).toHaveLength(3);
  });

  describe.each(["generic", "ollama", "anthropic"] as const)("in the middle of a stream from %s", (dialect) => {
    it.each(["reset", "end", "garble", "error", "stall"] as const)("by %s starts over, and is charged", async (how) => {
      const script = { dialect, fault: first(1, { after: 3, how }) };
      const { server, solving, nothingIsOpen } = await start(script, how === "stall" ? { idleTimeout: 0.2 } : {});
      const { text, usage } = await solving;
      expect(text).toBe("The answer is 42.");
      expect(usage).toMatchObject({ calls: 2, estimated: true });
      expect(usage.generatedTokens).toBe(server.billed.generatedTokens + (dialect === "ollama" ? 3 : 2));
      expect(usage.promptTokens).toBeGreaterThan(server.billed.promptTokens);
      await nothingIsOpen();
    });
  });

  it("by sending no token in time names the timeout", async () => {
    const { baseUrl } = await loopback({ fault: () => ({ after: 1, how: "stall" }) });
    const solving = solve(QUESTION, { baseUrl, apiKey: "", timeout: 0.5, retries: 1, strategy: "single" });
    await expect(solving).rejects.toMatchObject({ status: 504, message: expect.stringContaining("--timeout") });
  });

  it("after the reply is whole only loses its count", async () => {
    const { solving } = await start({ fault: () => ({ after: 6, how: "reset" }) });
    expect(await solving).toMatchObject({ answer: "42", usage: { calls: 1, estimated: true } });
  });

  it("with a web page is not tried again", async () => {
    const page = { status: 200, headers: { "content-type": "text/html" }, body: "<html>Log in</html>" };
    const { server, solving } = await start({ fault: () => page });
    await expect(solving).rejects.toThrow(/sent a web page.*--base-url/);
    expect(server.asked).toHaveLength(1);
  });

  it("because hidden reasoning took all its tokens is a sample that was cut off, and is charged", async () => {
    const body = '{"error":{"message":"Could not finish the message because max_tokens was reached."}}';
    const { solving } = await start({ dialect: "openai", fault: () => ({ status: 400, body }) }, { maxTokens: 40 });
    expect(await solving).toMatchObject({
      candidates: [{ status: "cut-off" }],
      usage: { generatedTokens: 40, calls: 1, estimated: true },
    });
  });

  it.each([
    "`temperature` and `top_p` cannot both be specified for this model.",
    "`top_p` must be greater than or equal to 0.95 or unset when thinking is enabled.",
  ])("over top_p goes again without it: %s", async (message) => {
    const fault = ({ body }) =>
      body.top_p ? { status: 400, body: JSON.stringify({ error: { message } }) } : undefined;
    const { server, solving } = await start({ dialect: "openrouter", fault }, { topP: 0.9 });
    expect(await solving).toMatchObject({ answer: "42", warnings: [expect.stringMatching(/top_p.*left out/)] });
    expect(server.asked[1]?.body.temperature).toBe(0.7);
  });

  it("with Retry-After holds its siblings back too", async () => {
    const fault = first(1, { status: 429, headers: { "retry-after-ms": "150" } });
    const { server, solving } = await start({ fault }, { strategy: "cons@3", maxRequests: 1 });
    await solving;
    const [refused, ...later] = server.asked.map(({ at }) => at);
    expect(Math.min(...later) - (refused as number)).toBeGreaterThanOrEqual(149);
  });
});

it("does not wait for the end of a stream that has given its ending and its counts", async () => {
  const { server, solving, nothingIsOpen } = await start({
    dialect: "anthropic",
    fault: () => ({ after: 7, how: "stall" }),
  });
  expect(await solving).toMatchObject({ answer: "42", usage: { generatedTokens: 5, estimated: false } });
  await nothingIsOpen();
  expect(server.calls.cancelled).toBe(1);
});

it("takes an empty reply whose end-of-text token was counted for the model's own", async () => {
  const { solving } = await start({ reply: "" }, { strategy: "cons@2" });
  expect((await solving).candidates).toMatchObject([{ status: "finished" }, { status: "finished" }]);
});

it("takes a reply with no content and no token for a failure, and tries again", async () => {
  const reply = ({ index }) => (index < 2 ? "" : "The answer is 42.");
  const { server, solving } = await start({ reply, ignores: ["usage"] });
  expect((await solving).answer).toBe("42");
  expect(server.asked).toHaveLength(3);
  await expect((await start({ reply: "", ignores: ["usage"] })).solving).rejects.toThrow("sent an empty reply");
});

it("sends nothing when the lens model cannot load", async () => {
  const server = await loopback({ dialect: "vllm" });
  const remote = new RemoteModel(undefined, server.options, { connect: () => Promise.reject(new Error("no lens")) });
  const send = vi.spyOn((await remote.profile.get()).server.upstream, "send");
  const model = handleFor(remote, { name: "small" });
  await expect(solve(QUESTION, { model, strategy: "think@2" })).rejects.toThrow("no lens");
  expect(send).not.toHaveBeenCalled();
});

describe("a lost sample", () => {
  const losing = (count: number) =>
    start({ fault: first(count, { after: 3, how: "end" }) }, { strategy: "cons@4", retries: 0 });

  it("is charged and reported, and the rest vote", async () => {
    const { server, solving } = await losing(2);
    const { answer, candidates, usage, warnings } = await solving;
    expect(answer).toBe("42");
    expect(candidates.map(({ status }) => status).sort()).toEqual(["failed", "failed", "finished", "finished"]);
    expect(usage).toMatchObject({ generatedTokens: server.billed.generatedTokens + 4, estimated: true });
    expect(warnings.join()).toMatch(/2 samples were lost, and charged: .* ended its stream/);
  });

  it("fails the question when fewer than half are left", async () => {
    await expect((await losing(3)).solving).rejects.toMatchObject({ code: "upstream-failed", status: 502 });
  });

  it("does not count among those left the samples that a cap never let start", async () => {
    const options = { strategy: "cons@16", retries: 0, maxTokens: 4, maxTotalTokens: 5 };
    const { solving } = await start({ fault: () => ({ after: 5, how: "end" }) }, options);
    await expect(solving).rejects.toMatchObject({ code: "upstream-failed" });
  });
});

describe("cancelling", () => {
  it("ends a handshake that the server does not answer", async () => {
    const mute = createServer().listen(0, "127.0.0.1");
    onTestFinished(() => void mute.close());
    await once(mute, "listening");
    const stop = new AbortController();
    const baseUrl = `https://127.0.0.1:${(mute.address() as AddressInfo).port}`;
    const failed = expect(solve(QUESTION, { baseUrl, apiKey: "", signal: stop.signal })).rejects.toThrow("enough");
    // The client's own limit on a handshake must not be what ends it.
    vi.useFakeTimers({ toFake: ["setTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    const [socket] = await once(mute, "connection");
    stop.abort(new Error("enough"));
    await failed;
    await new Promise((resolve) => socket.on("error", resolve).on("close", resolve).resume());
  });

  it("closes the streams of the samples that a strategy drops", async () => {
    const reply = ({ index }) => (index === 0 ? "The answer is 42." : "on ".repeat(100));
    const pace = ({ index }, event) => (index > 0 && event > 20 ? never : undefined);
    const { server, solving, nothingIsOpen } = await start({ reply, pace }, { strategy: "short@3:keep=0.3" });
    expect(await solving).toMatchObject({ answer: "42", usage: { estimated: true } });
    await nothingIsOpen();
    expect(server.calls.cancelled).toBe(2);
  });

  it("closes running requests, never sends waiting ones, and tells SGLang by name", async () => {
    const stop = new AbortController();
    const options = { strategy: "cons@8", maxRequests: 2, signal: stop.signal };
    const { server, solving, nothingIsOpen } = await start({ dialect: "sglang", pace: () => never }, options);
    await expect.poll(() => server.asked.length, PATIENTLY).toBe(2);
    stop.abort(new Error("enough"));
    await expect(solving).rejects.toThrow("enough");
    const told = () => server.seen.filter(({ path }) => path === "/abort_request").map(({ body }) => body.rid);
    await expect.poll(() => told().sort(), PATIENTLY).toEqual(server.asked.map(({ body }) => body.rid).sort());
    await nothingIsOpen();
    expect(server.asked).toHaveLength(2);
  });

  it("at the time limit does not wait for a silent server", async () => {
    const { solving, nothingIsOpen } = await start({ pace: () => never }, { maxSeconds: 0.3 });
    expect(await solving).toMatchObject({ answer: null, stopReason: "time-limit" });
    await nothingIsOpen();
  });

  it("by closing the model fails its questions", async () => {
    const server = await loopback({ pace: () => never });
    const model = await loadModel(undefined, server.options);
    const failed = expect(solve(QUESTION, { model, strategy: "cons@2" })).rejects.toThrow(/closed while it was in use/);
    await expect.poll(() => server.asked.length, PATIENTLY).toBe(2);
    await model.close();
    await failed;
  });
});

describe("the bound on requests", () => {
  it("holds over all questions, keeps its connections, and does not change who finishes first", async () => {
    const reply = ({ seed }) => `${"so ".repeat(seed % 23)}\nThe answer is ${seed % 1000}.`;
    const answers = async (maxRequests: number) => {
      const server = await loopback({ dialect: "vllm", reply });
      const asking = [1, 2, 3].map((seed) =>
        solve(QUESTION, { ...server.options, strategy: "short@6", seed, maxRequests }),
      );
      const results = await Promise.all(asking);
      expect(server.calls.mostOpen).toBeLessThanOrEqual(maxRequests);
      expect(server.calls.connections).toBeLessThanOrEqual(maxRequests + server.calls.cancelled + 3);
      return results.map(({ answer, usage }) => [answer, usage.chainTokens]);
    };
    expect(await answers(1)).toEqual(await answers(64));
  });
});

describe("the key", () => {
  it.each([
    ["generic", "authorization", `Bearer ${KEY}`],
    ["anthropic", "x-api-key", KEY],
  ] as const)("is sent to %s from the environment", async (dialect, header, value) => {
    vi.stubEnv("OUR_KEY", ` ${KEY}\n`);
    const { server, solving } = await start({ dialect }, { apiKey: undefined, apiKeyEnv: "OUR_KEY" });
    await solving;
    expect(server.asked[0]?.headers[header]).toBe(value);
  });

  it.each([
    [undefined, /is not set/],
    ["two words", /OUR_KEY holds a space/],
  ])("is refused when it is %j", async (value, message) => {
    vi.stubEnv("OUR_KEY", value);
    await expect((await start({}, { apiKey: undefined, apiKeyEnv: "OUR_KEY" })).solving).rejects.toThrow(message);
  });

  it.each([
    JSON.stringify({ error: { message: `Bad key ${KEY}` } }),
    JSON.stringify({ detail: `Bad key ${KEY}` }).replaceAll("/", "\\/"),
    `${"x".repeat(390)} ${encodeURIComponent(KEY)}`,
    "Bad key sk-secret****6789",
  ])("is in no error, however the server repeats it: %#", async (body) => {
    const { solving } = await start({ fault: () => ({ status: 401, body }) }, { apiKey: KEY });
    const error = await solving.catch((thrown) => thrown);
    expect(error.status).toBe(401);
    expect(inspect(error, { depth: 9, showHidden: true })).not.toContain("secret");
  });

  it("is in no error when it is in the URL's query", async () => {
    const server = await loopback({ fault: () => ({ status: 403, body: "Bad key secret0123" }) });
    const error = await solve(QUESTION, { baseUrl: `${server.baseUrl}?key=secret0123`, apiKey: "" }).catch(
      (thrown) => thrown,
    );
    expect(error.message).toMatch(/answered 403: Bad key \[hidden\]/);
  });

  it("is in no error when it is in the query with a plus sign", async () => {
    const server = await loopback({ fault: () => ({ status: 403, body: `Bad key ${KEY}` }) });
    await expect(solve(QUESTION, { baseUrl: `${server.baseUrl}?key=${KEY}`, apiKey: "" })).rejects.toThrow("[hidden]");
  });

  it("gives way to a dialect's own header, whose key is hidden too", async () => {
    const dialect = { headers: { Authorization: `Token ${KEY}` } };
    const fault = () => ({ status: 401, body: `Bad key ${KEY}` });
    const { server, solving } = await start({ fault }, { apiKey: "another-key", dialect });
    await expect(solving).rejects.toThrow("Bad key [hidden]");
    expect(server.asked[0]?.headers.authorization).toBe(`Token ${KEY}`);
  });

  it("follows no redirect", async () => {
    const other = await loopback();
    const fault = () => ({ status: 307, headers: { location: `${other.baseUrl}/chat/completions` } });
    await expect((await start({ fault }, { apiKey: KEY })).solving).rejects.toThrow(/redirects to http.*--base-url/);
    expect(other.seen).toEqual([]);
  });
});

describe("the cap on cost", () => {
  const prices = { prompt: 1e6, generated: 2e6 };

  it("covers prompts and hidden reasoning, and is never passed", async () => {
    const script: Script = { dialect: "openai", hiddenTokens: 20 };
    const { server, solving } = await start(script, { strategy: "cons@16", maxTokens: 40, prices, maxCost: 900 });
    const { answer, usage, stopReason } = await solving;
    expect({ answer, stopReason }).toEqual({ answer: "42", stopReason: "cost-limit" });
    expect(usage.cost).toBeCloseTo(server.billed.promptTokens + 2 * server.billed.generatedTokens);
    expect(usage.cost).toBeLessThanOrEqual(900);
  });

  it("holds though broken requests never say how long they reasoned", async () => {
    const script: Script = { dialect: "openai", models: ["o9"], fault: () => ({ after: 1, how: "end" }) };
    const options = { maxTokens: 100, temperature: 1, prices: { prompt: 0, generated: 1e6 }, maxCost: 250 };
    const { server, solving } = await start(script, options);
    await expect(solving).rejects.toMatchObject({ code: "upstream-failed" });
    expect(server.asked.map(({ body }) => body.max_completion_tokens)).toEqual([100, 100]);
  });

  it("sends nothing that it cannot cover", async () => {
    const { server, solving } = await start({}, { prices, maxCost: 5 });
    expect(await solving).toMatchObject({ answer: null, stopReason: "cost-limit", usage: { cost: 0 } });
    expect(server.asked).toEqual([]);
  });
});

it("under any faults, keeps to the cap, bills at least the server's count, and says when it estimates", async () => {
  const fault = fc.oneof(
    { weight: 4, arbitrary: fc.constant(undefined) },
    fc.record({ status: fc.constantFrom(429, 500, 400) }),
    fc.record({ after: fc.nat(4), how: fc.constantFrom("reset", "end", "garble", "error") }),
  );
  const cases = fc.record({
    dialect: fc.constantFrom("vllm", "llama.cpp", "ollama", "anthropic", "generic"),
    strategy: fc.constantFrom("cons@4", "adaptive@6", "short@4", "long@3"),
    faults: fc.array(fault, { maxLength: 8 }),
    maxTotalTokens: fc.integer({ min: 10, max: 200 }),
    maxRequests: fc.integer({ min: 1, max: 4 }),
  });
  const property = fc.asyncProperty(cases, async ({ dialect, faults, ...options }) => {
    const reply = ({ written, seed = 0 }) =>
      written ? " 42.\n" : `${"so ".repeat(3 + (seed % 20))}\nThe answer is 42.`;
    const { server, solving, nothingIsOpen } = await start(
      { dialect, reply, fault: ({ index }) => faults[index] },
      options,
    );
    const result = await solving.catch((error) => void expect(error.code).toBe("upstream-failed"));
    await nothingIsOpen();
    if (!result) return;
    const { usage, answer } = result;
    expect([null, "42"]).toContain(answer);
    expect(usage.generatedTokens).toBeLessThanOrEqual(options.maxTotalTokens);
    const broke = server.asked.some(({ index }) => faults[index] && "how" in faults[index]);
    if (options.strategy.startsWith("short")) return;
    expect(usage.generatedTokens).toBeGreaterThanOrEqual(server.billed.generatedTokens);
    if (!usage.estimated) expect(usage).toMatchObject(server.billed);
    if (!broke) expect(usage.estimated).toBe(false);
  });
  await holds(property, 40);
});
