// How light thinkfold is: the start-up of --help, the installed size and the engine's private memory.
// node bench/light [start-up] [size] [memory] [--model M] [--questions 200] [--strategy cons@4] [--tokens 8] [--rounds 41]
import { execFileSync } from "node:child_process";
import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { solve } from "../dist/index.js";
import { pack, projectWith, ROOT } from "../scripts/install.mjs";
import { openEngine } from "./support/engine.js";
import { median, spread, sum } from "./support/statistics.js";
import { megabytes, row, target } from "./support/targets.js";

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    model: { type: "string", default: "HuggingFaceTB/SmolLM2-135M-Instruct" },
    questions: { type: "string", default: "200" },
    strategy: { type: "string", default: "cons@4" },
    tokens: { type: "string", default: "8" },
    rounds: { type: "string", default: "41" },
  },
});

const MB = 1e6;
/** The allocator and the garbage collector move a steady process by a few megabytes. */
const FLAT_BYTES = 10 * MB;

function startUp() {
  const time = (args) => {
    const started = performance.now();
    execFileSync(process.execPath, args);
    return performance.now() - started;
  };
  const contenders = Object.entries({ bare: ["--eval", ""], help: [join(ROOT, "dist", "cli.js"), "--help"] });
  // Round 0 warms the file cache. Whoever goes first changes each round.
  const [, ...rounds] = Array.from({ length: Number(flags.rounds) + 1 }, (_, round) =>
    Object.fromEntries((round % 2 ? contenders : contenders.toReversed()).map(([name, args]) => [name, time(args)])),
  );
  const times = (name) => rounds.map((round) => round[name]);
  const ratios = rounds.map(({ bare, help }) => help / bare);
  row("bare Node, ms; median (range)", spread(times("bare"), 1));
  row("thinkfold --help, ms", spread(times("help"), 1));
  target("--help / bare Node", spread(ratios, 2), "at most 3", median(ratios) <= 3);
}

function bytesUnder(folder) {
  const entries = readdirSync(folder, { recursive: true }).map((name) => lstatSync(join(folder, name)));
  return sum(entries.filter((entry) => entry.isFile()).map((entry) => entry.size));
}

function size() {
  const modules = join(projectWith(pack()), "node_modules");
  const packages = readdirSync(modules)
    .filter((name) => !name.startsWith("."))
    .flatMap((name) => (name.startsWith("@") ? readdirSync(join(modules, name)).map((own) => `${name}/${own}`) : name));
  // Listed one by one, so that a package for another platform shows.
  for (const name of packages) row(`  ${name}`, megabytes(bytesUnder(join(modules, name))));
  const total = bytesUnder(modules);
  target("installed size", megabytes(total), "under 120 MB", total < 120 * MB);
}

/** Leaves out mapped files, which the system can drop and other processes share. */
function privateBytes(pid) {
  return 1024 * Number(/RssAnon:\s+(\d+) kB/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]);
}

async function memory() {
  if (process.platform !== "linux") return row("engine's private memory", "measured on Linux only");
  const { model, info, pid, close } = await openEngine(flags.model, { device: "cpu" });
  const loaded = privateBytes(pid);
  const readings = [];
  for (let index = 0; index < Number(flags.questions); index++) {
    const question = `What is ${index + 2} times ${(index % 7) + 3}?`;
    await solve(question, { model, strategy: flags.strategy, maxTokens: Number(flags.tokens), seed: index });
    readings.push(privateBytes(pid));
    if (readings.length % 20 === 0) console.error(`question ${readings.length}: ${megabytes(readings.at(-1))}`);
  }
  await close();

  const limit = info.weightBytes + info.cacheBytes + 300 * MB;
  const peak = Math.max(...readings);
  // The first quarter is left out: buffers are touched for the first time there.
  const quarter = Math.ceil(readings.length / 4);
  const growth = median(readings.slice(-quarter)) - median(readings.slice(quarter, 2 * quarter));
  console.log(`${flags.model}, ${readings.length} questions, ${flags.strategy}, at most ${flags.tokens} tokens each`);
  row("weights", megabytes(info.weightBytes));
  row(`KV cache, ${info.cacheTokens} tokens`, megabytes(info.cacheBytes));
  row("engine's private memory, once loaded", megabytes(loaded));
  target("at its highest", megabytes(peak), `at most ${megabytes(limit)}`, peak <= limit);
  target("growth, second quarter to last", megabytes(growth), `under ${megabytes(FLAT_BYTES)}`, growth < FLAT_BYTES);
}

const PARTS = { "start-up": startUp, size, memory };
if (positionals.some((name) => !Object.hasOwn(PARTS, name))) {
  console.error(`Name any of ${Object.keys(PARTS).join(", ")}, or none to measure all.`);
  process.exit(2);
}
for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) await PARTS[name]();
