// How many prompts an 8-way vote pays for, as thinkfold sends it and as eight separate requests.
// node bench/prompt-cache.js [--llama-server PATH] [--words 100]
// The hosted rows come from a mock that bills by each service's rules. The llama-server rows count the prompt tokens that
// a real one evaluates for SmolLM2-135M, on a prompt of --words words. Nothing is timed.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { solve } from "../dist/index.js";
import { resolveModel } from "../dist/models/embedded/files/resolve.js";
import { scratchFolder } from "../scripts/install.mjs";
import { promptOf, startBillingUpstream } from "./support/billing-upstream.js";
import { startLlamaServer } from "./support/llama-server.js";

const { values: flags } = parseArgs({
  options: { "llama-server": { type: "string" }, words: { type: "string", default: "100" } },
});

const SAMPLES = 8;
const VOTE = { strategy: `cons@${SAMPLES}`, seed: 1 };
const SEPARATELY = { mostChoices: 1, cache: false };

async function billedPrompts(dialect, takesN) {
  const { options, bill, stop } = await startBillingUpstream({ takesN });
  await solve(promptOf(5000), { ...options, ...VOTE, dialect }).finally(stop);
  return bill.prompts.toFixed(2);
}

/** Its own metric counts a prompt again for each slot that was only given a copy, so this reads its log. */
function evaluatedIn(log) {
  const copies = new Set([...log.matchAll(/task (\d+) \| processing task, is_child = 1/g)].map(([, task]) => task));
  const readings = [...log.matchAll(/task (\d+) \|\s*prompt eval time =.*?(\d+) tokens/g)];
  if (readings.length !== SAMPLES) throw new Error(`The log shows ${readings.length} samples, not ${SAMPLES}.`);
  return readings.reduce((sum, [, task, tokens]) => sum + (copies.has(task) ? 0 : Number(tokens)), 0);
}

/** Each vote gets a new server, whose cache is empty. */
async function evaluatedTokens(path, slots, dialect) {
  const log = join(scratchFolder(), "log");
  const words = Number(flags.words);
  const settings = ["--parallel", slots, "--ctx-size", slots * (words + 256), "--log-file", log];
  const server = await startLlamaServer({ peer: dirname(flags["llama-server"]), path, threads: 1 }, settings);
  try {
    // A free answer that is cut off is not asked for again, so each sample is one reading of the prompt.
    const options = { ...VOTE, baseUrl: server.origin, apiKey: "", dialect, answerType: "free", maxTokens: 2 };
    await server.counting(() => solve(promptOf(words), options));
    return evaluatedIn(readFileSync(log, "utf8"));
  } finally {
    await server.stop();
  }
}

const rows = {};
for (const [label, name, takesN] of [
  ["OpenAI", "openai", true],
  ["OpenAI, a model without n", "openai", false],
  ["Anthropic", "anthropic", false],
]) {
  const separately = await billedPrompts({ extends: name, ...SEPARATELY }, takesN);
  rows[`${label}: prompts billed`] = { separately, thinkfold: await billedPrompts(name, takesN) };
}
if (flags["llama-server"]) {
  const { path } = await resolveModel("HuggingFaceTB/SmolLM2-135M-Instruct");
  for (const slots of [4, 8]) {
    const separately = await evaluatedTokens(path, slots, SEPARATELY);
    const thinkfold = await evaluatedTokens(path, slots, {});
    rows[`llama-server, ${slots} slots: prompt tokens evaluated`] = { separately, thinkfold };
  }
}
console.table(rows);
