// What a search costs: particle@8 with a probe beside cons@8, and beside its_hub's particle filter over llama-server.
//   python3 -m venv its-env && its-env/bin/pip install 'its_hub[lm]' numpy
// node bench/search [--probe FILE] [--peer LLAMA_CPP/build/bin --its-hub its-env/bin] [--model M] [--data demo]
//                   [--questions 8] [--threads N] [--max-tokens 256]
import { join } from "node:path";
import { parseArgs } from "node:util";
import { loadData } from "../dist/eval/plan/load-data.js";
import { loadVerifier, solve } from "../dist/index.js";
import { resolveModel } from "../dist/models/embedded/files/resolve.js";
import { buildTask } from "../dist/task/task.js";
import { prefixCounter } from "../test/support/prefixes.js";
import { openEngine, settle } from "./support/engine.js";
import { startItsHub } from "./support/its-hub.js";
import { spread, sum } from "./support/statistics.js";
import { row, target } from "./support/targets.js";

const { values: flags } = parseArgs({
  options: {
    probe: { type: "string" },
    peer: { type: "string" },
    "its-hub": { type: "string" },
    model: { type: "string", default: "HuggingFaceTB/SmolLM2-360M-Instruct:Q4_0" },
    data: { type: "string", default: "demo" },
    questions: { type: "string", default: "8" },
    threads: { type: "string" },
    "max-tokens": { type: "string", default: "256" },
  },
});
if (!(flags.probe || flags.peer) || !flags.peer !== !flags["its-hub"]) {
  console.error("Give --probe, or --peer with --its-hub, or all three. docs/benchmarks.md says how to get them.");
  process.exit(2);
}

const PARTICLES = 8;
const STEPS = 12;
const FORMAT = { type: "number" };
const SETTINGS = {
  ...{ answerType: FORMAT.type, examples: true, maxTokens: Number(flags["max-tokens"]) },
  ...{ temperature: 0.8, topP: 1, topK: 0, minP: 0 },
};
const ENGINE = { device: "cpu", cacheTokens: 8192, threads: flags.threads && Number(flags.threads) };
const WARM_UP = { question: "A farm has 12 cows and buys 5 more. How many cows does it have?" };
const [{ questions }] = await loadData(flags.data, { limit: Number(flags.questions) });

/** A verifier that takes no time, so that only the searches are compared: each wrong sum lowers the score. */
function checkSums({ steps }) {
  let score = 0.8;
  return steps.map((step) => {
    for (const [, a, sign, b, result] of step.matchAll(/(\d+) ([-+*/]) (\d+) = (\d+)/g)) {
      if ({ "+": +a + +b, "-": a - b, "*": a * b, "/": a / b }[sign] !== Number(result)) score /= 4;
    }
    return score;
  });
}

/** `again` is what the engine decoded beyond the prompt and one token for each different prefix. */
async function timeThinkfold({ model, stats }, question, options) {
  const counter = prefixCounter();
  const before = await stats();
  const { seconds, usage, text } = await solve(question, { ...SETTINGS, ...options, model, onEvent: counter.onEvent });
  const after = await stats();
  const read = usage.promptTokens - usage.cachedTokens;
  const again = Math.max(0, after.decodedTokens - before.decodedTokens - read - counter.prefixes);
  return { seconds, text, read, again, generated: usage.generatedTokens, batches: after.steps - before.steps };
}

/** Each contender's results, by question. The first question warms up, and whoever goes first changes each time. */
async function interleaved(contenders) {
  const names = Object.keys(contenders);
  const results = Object.fromEntries(names.map((name) => [name, []]));
  for (const [round, { question }] of [WARM_UP, ...questions].entries()) {
    for (const turn of names.keys()) {
      const name = names[(round + turn) % names.length];
      await settle();
      const result = await contenders[name](question, round);
      if (round > 0) results[name].push(result);
      const end = JSON.stringify(result.text.slice(-40));
      console.error(`question ${round}, ${name}: ${result.generated} tokens in ${result.seconds.toFixed(2)} s, ${end}`);
    }
  }
  return Object.values(results);
}

const total = (results, name) => sum(results.map((result) => result[name]));
const perToken = (results) => (1000 * total(results, "seconds")) / total(results, "generated");

function show(name, results) {
  const each = (field, digits = 0) => (total(results, field) / results.length).toFixed(digits);
  const tokens = `${each("generated")} generated, ${each("read")} read`;
  row(`${name}, a question`, `${each("seconds", 2)} s, ${tokens}; ${perToken(results).toFixed(2)} ms a token`);
}

/** The vote has an engine of its own, since one that hands out hidden states may be slower for everyone. */
async function besideVote(engine) {
  const [verifier, plain] = [await loadVerifier(flags.probe), await openEngine(flags.model, ENGINE)];
  const [searches, votes] = await interleaved({
    particle: (question, seed) =>
      timeThinkfold(engine, question, { strategy: `particle@${PARTICLES}`, verifier, seed }),
    cons: (question, seed) => timeThinkfold(plain, question, { strategy: `cons@${PARTICLES}`, seed }),
  });
  await plain.close();
  show(`particle@${PARTICLES} with the probe`, searches);
  show(`cons@${PARTICLES}`, votes);
  const perBatch = (results) => (total(results, "generated") / total(results, "batches")).toFixed(1);
  row("tokens a batch: particle, cons", `${perBatch(searches)}, ${perBatch(votes)}`);
  const ratios = searches.map((search, index) => perToken([search]) / perToken([votes[index]]));
  row("particle / cons, by question: median (range)", spread(ratios, 2));
  const [ratio, again] = [perToken(searches) / perToken(votes), total(searches, "again")];
  target("particle / cons, time for a generated token", ratio.toFixed(2), "at most 1.25", ratio <= 1.25);
  target("tokens that the search decoded again", `${again} of ${total(searches, "generated")}`, "none", again === 0);
}

/** Both have the same file, turns, sampling, delimiter and verifier, and resample multinomially as its_hub does. */
async function besideItsHub(engine) {
  const { path } = await resolveModel(flags.model);
  const python = join(flags["its-hub"], "python");
  const peer = await startItsHub({
    python,
    peer: flags.peer,
    path,
    threads: engine.info.threads,
    particles: PARTICLES,
  });
  const strategy = `particle@${PARTICLES}:resample=multinomial,steps=${STEPS}`;
  const [ours, theirs] = await interleaved({
    thinkfold: (question, seed) => timeThinkfold(engine, question, { strategy, verifier: checkSums, seed }),
    its_hub(question) {
      const task = buildTask([{ role: "user", content: question }], { format: FORMAT, examples: true });
      const { prompt, stepEnd, cue } = task;
      // It takes one step more than it is told, and limits a step's tokens but not a reply's.
      const limits = { steps: STEPS - 1, stepTokens: Math.ceil(SETTINGS.maxTokens / 4) };
      const job = { ...prompt, ...limits, stepEnd, lastStep: cue.text, temperature: SETTINGS.temperature };
      return peer.solve(job, (reply) => checkSums({ steps: reply.split(stepEnd) }).at(-1));
    },
  });
  await peer.stop();
  show("thinkfold's particle filter", ours);
  show("its_hub's, over llama-server", theirs);
  const ratios = theirs.map(({ seconds }, index) => seconds / ours[index].seconds);
  row("its_hub / thinkfold, by question: median (range)", spread(ratios, 2));
  row("its_hub / thinkfold, time for a generated token", (perToken(theirs) / perToken(ours)).toFixed(2));
  const ratio = total(theirs, "seconds") / total(ours, "seconds");
  target("its_hub / thinkfold, time for a question", ratio.toFixed(2), "at least 1.5", ratio >= 1.5);
}

for (const compare of [flags.probe && besideVote, flags.peer && besideItsHub].filter(Boolean)) {
  const engine = await openEngine(flags.model, ENGINE);
  console.log(`${flags.model}, ${questions.length} questions of ${flags.data}, ${engine.info.threads} threads`);
  await compare(engine);
  await engine.close();
}
