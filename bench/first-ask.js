// What the worked examples' state on disk saves a new program: `thinkfold ask` with it and without it, in turn.
// node bench/first-ask.js [--model M] [--strategy single] [--rounds 5] [--threads N]
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { resolveModel } from "../dist/models/embedded/files/resolve.js";
import { ROOT, scratchFolder } from "../scripts/install.mjs";
import { spread } from "./support/statistics.js";
import { row } from "./support/targets.js";

const { values: flags } = parseArgs({
  options: {
    model: { type: "string", default: "HuggingFaceTB/SmolLM2-1.7B-Instruct" },
    strategy: { type: "string", default: "single" },
    rounds: { type: "string", default: "5" },
    threads: { type: "string" },
  },
});

const QUESTION = "A baker sells 14 loaves at $3 each and spends $17 on flour. What is the profit?";
const { path } = await resolveModel(flags.model);
const env = { ...process.env, THINKFOLD_CACHE: scratchFolder() };
const options = ["--model", path, "--strategy", flags.strategy, "--seed", "1", "--json"];
if (flags.threads) options.push("--threads", flags.threads);

function ask() {
  const started = performance.now();
  const output = execFileSync(process.execPath, [join(ROOT, "dist/cli.js"), "ask", QUESTION, ...options], { env });
  return { ...JSON.parse(output), commandSeconds: (performance.now() - started) / 1000 };
}

/** The first of the two also pays for writing the file. */
function askTwice() {
  rmSync(join(env.THINKFOLD_CACHE, "prefixes"), { recursive: true, force: true });
  const [computed, read] = [ask(), ask()];
  if (read.usage.cachedTokens === 0) throw new Error("Nothing was read from disk. Use a model that gets examples.");
  if (JSON.stringify(read.candidates) !== JSON.stringify(computed.candidates)) throw new Error("The samples differ.");
  return { computed, read };
}

// The first run brings the weights into the system's file cache.
const { usage } = askTwice().read;
const rounds = Array.from({ length: Number(flags.rounds) }, askTwice);
row("Prompt tokens read from disk", `${usage.cachedTokens} of ${usage.promptTokens}`);
for (const [label, field] of [
  ["The question", "seconds"],
  ["The whole command", "commandSeconds"],
]) {
  const show = (name, measure) => row(`${label}, ${name}`, spread(rounds.map(measure), 2));
  show("examples computed (s)", ({ computed }) => computed[field]);
  show("examples read (s)", ({ read }) => read[field]);
  show("ratio", ({ computed, read }) => read[field] / computed[field]);
}
