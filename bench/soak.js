// `thinkfold serve` under load while its upstream fails one call in ten: 429s, 500s, stalls and cut streams. Linux only.
// node bench/soak [--clients 200] [--seconds 60] [--seed 1] [--retry-after 1] [--stall-seconds 2]
import { parseArgs } from "node:util";
import { percentile } from "../dist/stats/percentile.js";
import { usageOf } from "./support/process-tree.js";
import { soak } from "./support/soak.js";
import { median } from "./support/statistics.js";
import { megabytes, row, target } from "./support/targets.js";

const { values: flags } = parseArgs({
  options: {
    clients: { type: "string", default: "200" },
    seconds: { type: "string", default: "60" },
    seed: { type: "string", default: "1" },
    "retry-after": { type: "string", default: "1" },
    "stall-seconds": { type: "string", default: "2" },
  },
});

const PARTS = 6;
/** The garbage collector moves a steady process by a few percent. */
const FLAT_GROWTH = 0.1;

const seconds = Number(flags.seconds);
const memory = [];
const { requests, outcomes, examples, latencies, upstream, healthy } = await soak({
  clients: Number(flags.clients),
  seconds,
  seed: Number(flags.seed),
  retryAfter: Number(flags["retry-after"]),
  stallSeconds: Number(flags["stall-seconds"]),
  watch: (pid) => memory.push(usageOf(pid).bytes),
});

const faults = Object.entries(upstream.faults).map(([fault, count]) => `${count} × ${fault}`);
const waits = [50, 99].map((rank) => (percentile(latencies, rank / 100) / 1000).toFixed(1));
row(`requests of ${flags.clients} clients in ${seconds} s`, requests);
row("upstream calls", `${upstream.calls}; failed: ${faults.join(", ")}`);
row("latency, s; median, 99th percentile", waits.join(", "));
row("proper errors", outcomes.error);
for (const [kind, example] of Object.entries(examples)) row(`the first that was ${kind}`, example);

const share = outcomes.right / requests;
const improper = outcomes.wrong + outcomes.broken;
target("right answers", `${(100 * share).toFixed(2)}%`, "at least 99%", share >= 0.99);
target("wrong answers and broken replies", improper, "none", improper === 0);
target("upstream calls left open", upstream.open, "none", upstream.open === 0);
target("healthy afterwards", healthy ? "yes" : "no", "yes", healthy);

const part = Math.min(seconds, memory.length) / PARTS;
const levels = Array.from({ length: PARTS }, (_, at) => median(memory.slice(at * part, Math.ceil((at + 1) * part))));
// The heap finds its size in the first third.
const growth = levels.at(-1) / levels[PARTS / 3] - 1;
row("resident memory, in sixths of the run", levels.map(megabytes).join(", "));
target("growth after the first third", `${(100 * growth).toFixed(1)}%`, "at most 10%", growth <= FLAT_GROWTH);
