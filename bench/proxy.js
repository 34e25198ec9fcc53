// What a proxy itself costs: an 8-way vote over an instant upstream, by thinkfold, optillm and its_hub. Linux only.
//   python3 -m venv optillm-env && optillm-env/bin/pip install optillm
//   python3 -m venv its-env && its-env/bin/pip install 'its_hub[iaas]' uvloop httptools
// node bench/proxy [--optillm optillm-env/bin] [--its-hub its-env/bin] [--clients 16] [--rounds 5] [--seconds 5]
//                  [--tokens 50] [--stream]
// Each proxy is one process. thinkfold streams every sample, so its cost grows with --tokens; the peers' barely does.
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { percentile } from "../dist/stats/percentile.js";
import { scratchFolder } from "../scripts/install.mjs";
import { load } from "./support/load.js";
import { usageOf } from "./support/process-tree.js";
import { startServer, startThinkfold, startUpstream } from "./support/servers.js";
import { median, spread, sum } from "./support/statistics.js";
import { MODEL } from "./support/sums.js";
import { megabytes, row, target } from "./support/targets.js";

const { values: flags } = parseArgs({
  options: {
    optillm: { type: "string" },
    "its-hub": { type: "string" },
    clients: { type: "string", default: "16" },
    rounds: { type: "string", default: "5" },
    seconds: { type: "string", default: "5" },
    tokens: { type: "string", default: "50" },
    stream: { type: "boolean", default: false },
  },
});

const SAMPLES = 8;
/** A compiler at run time needs about this many to finish its work, however long they take. */
const WARM_UP_REQUESTS = 2000;
const OFFLINE = {
  HF_HUB_OFFLINE: "1",
  HF_HUB_DISABLE_TELEMETRY: "1",
  GRADIO_ANALYTICS_ENABLED: "False",
  LITELLM_LOCAL_MODEL_COST_MAP: "True",
  OTEL_SDK_DISABLED: "true",
};

/** Its `self_consistency` is fixed at five samples and extracts no answer; the plugin votes, with one request of n: 8. */
async function optillm(upstream, folder) {
  // It makes an HTTP client for each request, and would read every root certificate again for each.
  const settings = ["--base-url", upstream.url, "--log", "error", "--no-ssl-verify"];
  const home = scratchFolder();
  const server = await startServer((port) => [resolve(folder, "optillm"), "--port", port, ...settings], {
    readyAt: "/health",
    cwd: home,
    env: { ...OFFLINE, HOME: home, OPENAI_API_KEY: "unused" },
  });
  return { name: "optillm", server, fields: { model: `majority_voting-${MODEL}`, k: SAMPLES } };
}

/** Through uvicorn itself, as its own launcher logs every request. */
async function itsHub(upstream, folder) {
  const app = ["its_hub.integration.iaas.app:app", "--log-level", "error", "--no-access-log"];
  const server = await startServer((port) => [resolve(folder, "uvicorn"), ...app, "--port", port], { env: OFFLINE });
  const configured = await fetch(`${server.origin}/configure`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({
      endpoint: upstream.url,
      api_key: "unused",
      model: MODEL,
      alg: "self-consistency",
      regex_patterns: ["answer is: (\\d+)"],
    }),
  });
  if (!configured.ok) throw new Error(`its_hub refused its settings: ${await configured.text()}`);
  return { name: "its_hub", server, fields: { model: MODEL, budget: SAMPLES } };
}

async function thinkfold(upstream) {
  const server = await startThinkfold(["--base-url", upstream.url, "--model", MODEL]);
  return { name: "thinkfold", server, fields: { model: `cons@${SAMPLES}/${MODEL}` } };
}

async function measure({ name, server, fields }, upstream, extent) {
  const counts = async () => ({ ...(await upstream.stats()), ...usageOf(server.pid) });
  const before = await counts();
  const { requests, outcomes, examples, latencies, seconds } = await load(server.origin, {
    clients: Number(flags.clients),
    ...extent,
    fieldsFor: () => ({ ...fields, stream: flags.stream }),
  });
  const after = await counts();
  const each = (count) => (after[count] - before[count]) / requests;
  if (outcomes.right < requests) throw new Error(`${name} missed an answer: ${JSON.stringify(examples)}`);
  if (each("samples") !== SAMPLES) throw new Error(`${name} drew ${each("samples")} samples a question.`);
  return { rate: requests / seconds, latencies, cpuMs: 1000 * each("cpuSeconds"), calls: each("calls"), requests };
}

function show({ name, rounds, peakBytes }) {
  const all = (figure) => rounds.flatMap((round) => round[figure]);
  const waits = [50, 99].map((rank) => percentile(all("latencies"), rank / 100).toFixed(0));
  console.log(`\n${name}: ${sum(all("requests"))} answers, all right`);
  row("requests a second; median (range)", spread(all("rate"), 0));
  row("latency, ms; median, 99th percentile", waits.join(", "));
  row("its processor time for a request, ms", spread(all("cpuMs"), 2));
  row("upstream requests for a question", median(all("calls")));
  row("peak resident memory", megabytes(peakBytes));
}

function compare(ours, peers) {
  const rate = ({ rounds }) => median(rounds.map((round) => round.rate));
  const [faster] = peers.toSorted((a, b) => rate(b) - rate(a));
  for (const peer of peers) {
    const speeds = ours.rounds.map((round, index) => round.rate / peer.rounds[index].rate);
    const memory = ours.peakBytes / peer.peakBytes;
    const report = peer === faster ? target : row;
    console.log();
    report(`requests a second, thinkfold / ${peer.name}`, spread(speeds, 2), "at least 5", median(speeds) >= 5);
    report(`peak memory, thinkfold / ${peer.name}`, memory.toFixed(2), "at most 0.25", memory <= 0.25);
  }
}

const upstream = await startUpstream(["--tokens", flags.tokens]);
const started = await Promise.all([
  thinkfold(upstream),
  flags.optillm && optillm(upstream, flags.optillm),
  flags["its-hub"] && itsHub(upstream, flags["its-hub"]),
]);
const proxies = started.filter(Boolean).map((proxy) => ({ ...proxy, rounds: [] }));

for (const proxy of proxies) await measure(proxy, upstream, { requests: WARM_UP_REQUESTS });
// Whoever goes first changes each round.
for (let round = 0; round < Number(flags.rounds); round++) {
  for (const turn of proxies.keys()) {
    const proxy = proxies[(round + turn) % proxies.length];
    proxy.rounds.push(await measure(proxy, upstream, { seconds: Number(flags.seconds) }));
  }
}

const [ours, ...peers] = proxies.map((proxy) => ({ ...proxy, ...usageOf(proxy.server.pid) }));
await Promise.all([upstream, ...proxies.map(({ server }) => server)].map((server) => server.stop()));
console.log(`${flags.clients} clients, ${flags.rounds} rounds of ${flags.seconds} s, ${flags.tokens} tokens a sample`);
for (const proxy of [ours, ...peers]) show(proxy);
compare(ours, peers);
