import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { loadModel } from "../../src/session/load.js";
import { solve } from "../../src/session/solve.js";
import { CLI, PATIENTLY, startNode } from "../support/processes.js";
import { openSmallEngine, SMALL_MODEL } from "../support/real-engine.js";
import { CONTEXT_TOKENS, startLlamaServer, startOllama } from "../support/real-servers.js";
import { CHAT, startServing } from "../support/served.js";

const QUESTION = "What is 2 plus 3?";
const TINY = { answerType: "number", examples: false, maxTokens: 12, seed: 1 } as const;

/** Passes bytes to and from the server, and adds up the last counts of each reply with no help from our code. */
async function counterFor(origin: string) {
  const counted = { promptTokens: 0, generatedTokens: 0 };
  const calls = { open: 0, cancelled: 0 };
  const last = (text: string, names: string) =>
    Number([...text.matchAll(RegExp(`"(?:${names})":(\\d+)`, "g"))].at(-1)?.[1] ?? 0);
  const counter = createServer((incoming, response) => {
    let [text, hasPrompt] = ["", false];
    // llama-server closes a connection after a stream, so a kept one could fail the next request.
    const options = { method: incoming.method, headers: incoming.headers, agent: false };
    const onward = request(origin + incoming.url, options, (answer) => {
      answer.on("data", (chunk) => {
        text += chunk;
        const lines = text.split("\n");
        text = lines.pop();
        for (const line of lines.filter((one) => /"usage":|"(done|stop)":true/.test(one))) {
          // The replies of one request share its prompt.
          if (!hasPrompt) counted.promptTokens += last(line, "prompt_tokens|tokens_evaluated|prompt_eval_count");
          counted.generatedTokens += last(line, "completion_tokens|tokens_predicted|eval_count");
          hasPrompt = true;
        }
      });
      answer.pipe(response.writeHead(answer.statusCode as number, answer.headers));
    });
    calls.open++;
    incoming.pipe(onward.on("error", () => response.destroy()));
    response.on("close", () => {
      calls.open--;
      if (response.writableEnded) return;
      // A client that has the last counts need not wait for the stream's end.
      if (!hasPrompt) calls.cancelled++;
      onward.destroy();
    });
  }).listen(0, "127.0.0.1");
  await once(counter, "listening");
  onTestFinished(() => void counter.close().closeAllConnections());
  return { baseUrl: `http://127.0.0.1:${(counter.address() as AddressInfo).port}/v1`, counted, calls };
}

describe.each([
  ["llama.cpp", startLlamaServer],
  ["ollama", startOllama],
])("a real %s", (dialect, startServer) => {
  test("runs what doctor says it will, and the ledger equals its own counts", async ({ skip }) => {
    const { origin, options } = await startServer(skip);
    const doctor = await startNode([CLI, "doctor", "--base-url", options.baseUrl, "--json"], {
      env: { OPENAI_API_KEY: "" },
    }).ended;
    expect(doctor).toMatchObject({ status: 0, stderr: "" });
    const report = JSON.parse(doctor.stdout);
    expect(report).toMatchObject({ dialect, counts: true, continuation: "raw-prompt", contextTokens: CONTEXT_TOKENS });
    expect(report.strategies.filter(({ runs }) => !runs).map(({ name }) => name)).toEqual(["think", "self-certainty"]);

    const { baseUrl, counted, calls } = await counterFor(origin);
    for (const strategy of ["cons@2", "adaptive@2", "deepconf@2", "budget@4", "short@2"]) {
      Object.assign(counted, { promptTokens: 0, generatedTokens: 0 });
      const { usage, candidates } = await solve(QUESTION, { ...options, ...TINY, baseUrl, strategy });
      await expect.poll(() => calls.open, PATIENTLY).toBe(0);
      expect(
        candidates.map(({ status }) => status),
        strategy,
      ).not.toContain("failed");
      expect(counted.generatedTokens, strategy).toBeGreaterThan(0);
      if (strategy === "deepconf@2") expect(candidates[0]?.scores.topConfidence).toBeGreaterThan(1);
      if (strategy === "budget@4") expect(usage.calls).toBeGreaterThan(1);
      if (strategy === "short@2" && usage.estimated) continue;
      expect({ ...usage, cancelled: calls.cancelled }, strategy).toMatchObject({
        ...counted,
        estimated: false,
        cancelled: 0,
      });
    }

    // llama.cpp writes these in one request, unless a time limit may cancel them. Each must get the same seed either way.
    const vote = {
      ...options,
      answerType: "free",
      strategy: "cons@3",
      maxTokens: 2,
      temperature: 1.5,
      seed: 1,
    } as const;
    const textsOf = async (more) =>
      (await solve("Say a word", { ...vote, ...more })).candidates.map(({ text }) => text);
    const texts = await textsOf({});
    expect([...new Set(texts)]).toEqual(texts);
    expect(await textsOf({ maxSeconds: 600 })).toEqual(texts);

    // On so small a model, two builds' kernels move a probability by up to 0.08.
    const choosing = { strategy: "direct", choices: ["billing", "shipping", "other"] };
    const { model } = await openSmallEngine(skip, { threads: 1, cacheTokens: 512 });
    const read = await solve("My parcel never arrived", { ...options, ...choosing });
    const exact = await solve("My parcel never arrived", { model, ...choosing });
    expect(exact.usage.generatedTokens).toBe(1);
    expect(read).toMatchObject({
      answer: exact.answer,
      warnings: [],
      usage: { calls: 1, promptTokens: exact.usage.promptTokens },
    });
    for (const label of choosing.choices) {
      expect(Math.abs(read.distribution[label] - exact.distribution[label]), label).toBeLessThan(0.15);
    }

    const long = solve("word ".repeat(CONTEXT_TOKENS + 50), { ...options, ...TINY, strategy: "single" });
    await expect(long).rejects.toMatchObject({ code: "prompt-too-long" });
  });
});

test("a real Ollama cuts no conversation, with a strategy or passed through", async ({ skip }) => {
  const { options } = await startOllama(skip);
  const { send } = await startServing({ upstream: { name: "upstream", ...options } });
  // Left to itself, it would drop the first turn and answer the last.
  const messages = [
    { role: "user", content: "word ".repeat(CONTEXT_TOKENS + 50) },
    { role: "assistant", content: "Yes." },
    { role: "user", content: QUESTION },
  ];
  for (const strategy of ["none", "single"]) {
    const { json } = await send(CHAT, { model: "small", messages, max_tokens: 8, strategy });
    expect(json.error, strategy).toMatchObject({ code: "context_length_exceeded" });
  }
});

test("a real llama.cpp stops generating when a question is aborted", async ({ skip }) => {
  const { origin, options } = await startLlamaServer(skip);
  const stop = new AbortController();
  const onEvent = (event) => event.type === "token" && stop.abort(new Error("enough"));
  const strategy = async (run) => {
    await run.open({ ...run.task.prompt, extraBody: { ignore_eos: true } }).extend();
    return { answer: null, text: "" };
  };
  const solving = solve("Hi", {
    ...options,
    answerType: "free",
    maxTokens: 400,
    strategy,
    onEvent,
    signal: stop.signal,
  });
  await expect(solving).rejects.toThrow("enough");
  const slots = async () => (await (await fetch(`${origin}/slots`)).json()) as Record<string, unknown>[];
  await expect.poll(async () => (await slots()).some((slot) => slot.is_processing), PATIENTLY).toBe(false);
  const decoded = [...JSON.stringify(await slots()).matchAll(/"n_decoded":(\d+)/g)].map(([, count]) => Number(count));
  expect(Math.max(...decoded)).toBeGreaterThan(0);
  expect(Math.max(...decoded)).toBeLessThan(400);
});

test("a lens model gives a real server's greedy text the scores that it gives its own", async ({ skip }) => {
  const { options } = await startLlamaServer(skip);
  const { model: name, ...server } = options;
  const engine = { device: "cpu", threads: 1, cacheTokens: 1024 } as const;
  const remote = await loadModel(name, { ...server, ...engine, lensModel: SMALL_MODEL });
  const local = await loadModel(SMALL_MODEL, engine);
  onTestFinished(() => Promise.all([remote.close(), local.close()]).then(() => {}));
  for (const [strategy, score] of [
    ["think@1:prefix=5,g=0.1", "deepThinkingRatio"],
    ["self-certainty@1:prefix=5", "selfCertainty"],
  ] as const) {
    // It ends before the full stop. Whether a sentence follows is so close that two builds' kernels disagree.
    const settings = { answerType: "free", maxTokens: 6, temperature: 0, strategy } as const;
    const question = "What is the capital of France?";
    const [there, here] = [
      await solve(question, { ...settings, model: remote }),
      await solve(question, { ...settings, model: local }),
    ];
    expect(there.text).toBe(here.text);
    expect(there.warnings.join()).toContain("approximate");
    expect(there.candidates[0]?.scores[score]).toBeGreaterThan(0);
    expect(there.candidates[0]?.scores[score]).toBeCloseTo(here.candidates[0]?.scores[score] as number, 1);
  }
});
