// Tokens a second for 16 samples of one prompt: thinkfold beside llama-batched-bench and llama-server.
// node bench/engine --peer LLAMA_CPP/build/bin [--model M] [--prompt maths|story] [--rounds 9] [--tokens 48] [--truncate]
import { execFileSync, spawn } from "node:child_process";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { solve } from "../dist/index.js";
import { resolveModel } from "../dist/models/embedded/files/resolve.js";
import { fill, openEngine, settle } from "./support/engine.js";
import { spread } from "./support/statistics.js";

const { values: flags } = parseArgs({
  options: {
    peer: { type: "string" },
    model: { type: "string", default: "HuggingFaceTB/SmolLM2-360M-Instruct:Q4_0" },
    prompt: { type: "string", default: "maths" },
    rounds: { type: "string", default: "9" },
    tokens: { type: "string", default: "48" },
    truncate: { type: "boolean", default: false },
  },
});
if (!flags.peer) {
  console.error("Give --peer, the folder of a native llama.cpp build. docs/benchmarks.md says how to build it.");
  process.exit(2);
}

// Samples of a sum often begin alike, and thinkfold computes those tokens once. Stories part at once: its worst case.
const QUESTIONS = {
  maths: "A baker sells 14 loaves at $3 each and spends $17 on flour. What is the profit?",
  story: "Write a long story about a lighthouse keeper who finds a strange map in a bottle.",
};
const SAMPLES = 16;
const TOKENS = Number(flags.tokens);
const { path } = await resolveModel(flags.model);
const ours = await openEngine(flags.model, { device: "cpu" });
const shared = ["-m", path, "-t", ours.info.threads, "-c", 4096, "-kvu"].map(String);

async function freePort() {
  const probe = createServer();
  await new Promise((resolve) => probe.listen(0, "127.0.0.1", resolve));
  const { port } = probe.address();
  await new Promise((resolve) => probe.close(resolve));
  return port;
}

async function startServer() {
  const port = await freePort();
  const settings = [...shared, "-np", SAMPLES, "--host", "127.0.0.1", "--port", port].map(String);
  const child = spawn(join(flags.peer, "llama-server"), settings, { stdio: "ignore" });
  process.on("exit", () => child.kill());
  const url = `http://127.0.0.1:${port}`;
  for (let tries = 0; tries < 120; tries++, await sleep(500)) {
    if ((await fetch(`${url}/health`).catch(() => undefined))?.ok) return url;
  }
  throw new Error("llama-server did not start within a minute.");
}

async function timeThinkfold(messages, round) {
  const strategy = async (run) => {
    const root = run.open();
    await Promise.all(Array.from({ length: SAMPLES }, () => fill(root.fork(), TOKENS)));
    return { answer: null, text: "" };
  };
  const truncation = flags.truncate ? { topK: 40, topP: 0.95, minP: 0.05 } : {};
  const before = await ours.stats();
  const settings = { model: ours.model, strategy, answerType: "free", seed: round, ...truncation };
  const { seconds, usage } = await solve(messages, settings);
  const after = await ours.stats();
  if (usage.generatedTokens !== SAMPLES * TOKENS || usage.cachedTokens > 0) throw new Error("The work was not equal.");
  const change = (name) => after[name] - before[name];
  return {
    seconds,
    decoded: change("decodedTokens"),
    sampling: change("sampleSeconds") / (change("sampleSeconds") + change("decodeSeconds")),
    outside: 1 - (change("sampleSeconds") + change("decodeSeconds")) / seconds,
  };
}

/** One request with n: 16 is the server's best setting. It keeps its own sampler's defaults and gives no logprobs. */
async function timeServer(url, prompt, round) {
  const body = { prompt, n: SAMPLES, max_tokens: TOKENS, temperature: 0.7, ignore_eos: true, seed: round };
  const started = performance.now();
  const reply = await (await fetch(`${url}/v1/completions`, { method: "POST", body: JSON.stringify(body) })).json();
  const seconds = (performance.now() - started) / 1000;
  const choices = [reply].flat().flatMap((part) => part.choices ?? []);
  if (choices.filter((choice) => choice.finish_reason === "length").length !== SAMPLES) {
    throw new Error(`llama-server did not give ${SAMPLES} full samples: ${JSON.stringify(reply).slice(0, 300)}`);
  }
  return seconds;
}

/** The first token of each sample comes from the prompt's logits, so it decodes one step fewer than the tokens. */
function timeBatchedBench(prompt) {
  const settings = ["-npp", prompt.length, "-ntg", TOKENS - 1, "-npl", SAMPLES, "-pps", "--output-format", "jsonl"];
  const output = execFileSync(join(flags.peer, "llama-batched-bench"), [...shared, ...settings.map(String)], {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "ignore"],
  });
  return JSON.parse(output.split("\n").find((line) => line.startsWith("{"))).t;
}

const url = await startServer();
const rounds = [];
// Round 0 warms everything up. Each round's prompt begins differently, so that no cache helps.
for (let round = 0; round <= Number(flags.rounds); round++) {
  const messages = [
    { role: "system", content: `${round}. You are a helpful assistant.` },
    { role: "user", content: QUESTIONS[flags.prompt] },
  ];
  const prompt = await ours.tokenise(messages);
  const contenders = [
    ["thinkfold", () => timeThinkfold(messages, round)],
    ["server", () => timeServer(url, prompt, round)],
    ["batched", () => timeBatchedBench(prompt)],
  ];
  const timed = {};
  // Whoever goes first changes each round, so that no one always follows the same other.
  for (let turn = 0; turn < contenders.length; turn++) {
    const [name, time] = contenders[(round + turn) % contenders.length];
    await settle();
    timed[name] = await time();
  }
  const { thinkfold, server, batched } = timed;
  const share = thinkfold.decoded / (prompt.length + SAMPLES * (TOKENS - 1));
  if (round > 0) rounds.push({ ...thinkfold, server, batched, share });
  const times = [thinkfold.seconds, server, batched].map((seconds) => seconds.toFixed(2)).join(", ");
  console.error(`round ${round}: ${prompt.length} prompt tokens; thinkfold, server, batched-bench: ${times} s`);
}

const row = (label, pick, digits) => console.log(`${label.padEnd(52)}${spread(rounds.map(pick), digits)}`);
const total = SAMPLES * TOKENS;
console.log(
  `${flags.model}, ${flags.prompt}, ${SAMPLES} × ${TOKENS} tokens, ${ours.info.threads} threads; median (range)`,
);
row("thinkfold, tokens a second", ({ seconds }) => total / seconds, 1);
row("llama-batched-bench", ({ batched }) => total / batched, 1);
row("llama-server", ({ server }) => total / server, 1);
row("thinkfold / llama-batched-bench", ({ seconds, batched }) => batched / seconds, 3);
row("thinkfold / llama-server", ({ seconds, server }) => server / seconds, 3);
row("share of tokens that thinkfold had to decode", ({ share }) => share, 3);
row("thinkfold / llama-batched-bench, per decoded token", (r) => (r.batched / r.seconds) * r.share, 3);
row("sampling and signals, % of a step", ({ sampling }) => 100 * sampling, 2);
row("host and messages, % of the run", ({ outside }) => 100 * outside, 2);
process.exit(0);
