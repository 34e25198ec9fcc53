// What a proxy itself costs over an instant upstream: an 8-way vote beside optillm and its_hub, and a relayed stream
// beside LiteLLM. Linux only.
//   python3 -m venv optillm-env && optillm-env/bin/pip install optillm
//   python3 -m venv its-env && its-env/bin/pip install 'its_hub[iaas]' uvloop httptools
//   python3 -m venv litellm-env && litellm-env/bin/pip install 'litellm[proxy]'
// node bench/proxy [--optillm optillm-env/bin] [--its-hub its-env/bin] [--litellm litellm-env/bin] [--other CHECKOUT]
//                  [--only vote|relay] [--clients 16] [--rounds 5] [--seconds 5] [--tokens 50] [--stream]
// --other adds another build of thinkfold. Each proxy is one process.
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { percentile } from "../dist/stats/percentile.js";
import { scratchFolder } from "../scripts/install.mjs";
import { KEY, load } from "./support/load.js";
import { usageOf } from "./support/process-tree.js";
import { startServer, startThinkfold, startUpstream } from "./support/servers.js";
import { median, spread, sum } from "./support/statistics.js";
import { MODEL } from "./support/sums.js";
import { megabytes, row, target } from "./support/targets.js";

const { values: flags } = parseArgs({
  options: {
    optillm: { type: "string" },
    "its-hub": { type: "string" },
    litellm: { type: "string" },
    other: { type: "string" },
    only: { type: "string" },
    clients: { type: "string", default: "16" },
    rounds: { type: "string", default: "5" },
    seconds: { type: "string", default: "5" },
    tokens: { type: "string", default: "50" },
    stream: { type: "boolean", default: false },
  },
});

const SAMPLES = 8;
/** A compiler at run time needs about this many requests to finish its work. Python has none, so time may end it. */
const WARM_UP = { requests: 2000, seconds: 20 };
const LONE_REQUESTS = 300;
const TARGETS = { its_hub: 3, LiteLLM: 3, addedMs: 5 };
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
  return { name: "optillm", server, isPeer: true, fields: { model: `majority_voting-${MODEL}`, k: SAMPLES } };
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
  return { name: "its_hub", server, isPeer: true, fields: { model: MODEL, budget: SAMPLES } };
}

async function litellm(upstream, folder) {
  const home = scratchFolder();
  const route = { model: `hosted_vllm/${MODEL}`, api_base: upstream.url, api_key: "unused" };
  const config = join(home, "config.yaml");
  writeFileSync(config, JSON.stringify({ model_list: [{ model_name: MODEL, litellm_params: route }] }));
  const settings = ["--config", config, "--host", "127.0.0.1", "--telemetry", "False"];
  const server = await startServer((port) => [resolve(folder, "litellm"), "--port", port, ...settings], {
    readyAt: "/health/liveliness",
    cwd: home,
    env: { ...OFFLINE, HOME: home, LITELLM_MASTER_KEY: KEY, LITELLM_LOG: "ERROR", LITELLM_MODE: "PRODUCTION" },
  });
  return { name: "LiteLLM", server, isPeer: true, fields: { model: MODEL } };
}

async function thinkfold(upstream, strategy, checkout) {
  const cli = checkout && resolve(checkout, "dist/cli.js");
  const server = await startThinkfold(["--base-url", upstream.url, "--model", MODEL], { THINKFOLD_API_KEY: KEY }, cli);
  const name = `${checkout ? "the other build" : "thinkfold"}, ${strategy}`;
  return { name, server, isPeer: Boolean(checkout), fields: { model: `${strategy}/${MODEL}` } };
}

async function measure({ name, server, fields }, upstream, samples, extent) {
  const counts = async () => ({ ...(await upstream.stats()), ...usageOf(server.pid) });
  const before = await counts();
  const { requests, outcomes, examples, seconds, ...waits } = await load(server.origin, {
    clients: Number(flags.clients),
    ...extent,
    isVote: samples > 1,
    fieldsFor: () => ({ ...fields, stream: flags.stream || samples === 1 }),
  });
  const after = await counts();
  const each = (count) => (after[count] - before[count]) / requests;
  if (outcomes.right < requests) throw new Error(`${name} missed an answer: ${JSON.stringify(examples)}`);
  if (each("samples") !== samples) throw new Error(`${name} drew ${each("samples")} samples a question.`);
  return { rate: requests / seconds, ...waits, cpuMs: 1000 * each("cpuSeconds"), calls: each("calls"), requests };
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

function compare(ours, peer) {
  const speeds = ours.rounds.map((round, index) => round.rate / peer.rounds[index].rate);
  const wanted = TARGETS[peer.name];
  const report = wanted ? target : row;
  console.log(`\n${ours.name} against ${peer.name}`);
  report("requests a second", spread(speeds, 2), `at least ${wanted}`, median(speeds) >= wanted);
  row("peak memory", (ours.peakBytes / peer.peakBytes).toFixed(2));
}

/** One client at a time, so that no request waits for another. */
async function showFirstTokens(proxies, upstream) {
  const wait = async (proxy) =>
    median((await measure(proxy, upstream, 1, { clients: 1, requests: LONE_REQUESTS })).firstTokenWaits);
  console.log("\nAdded before the first token, ms; the median of one client's requests");
  for (const proxy of proxies) {
    const direct = await wait({ name: "The upstream", server: upstream, fields: { model: MODEL } });
    const added = (await wait(proxy)) - direct;
    (proxy.isPeer ? row : target)(proxy.name, added.toFixed(2), `under ${TARGETS.addedMs}`, added < TARGETS.addedMs);
  }
}

async function race(upstream, samples, starting) {
  const proxies = (await Promise.all(starting)).filter(Boolean).map((proxy) => ({ ...proxy, rounds: [] }));
  for (const proxy of proxies) await measure(proxy, upstream, samples, WARM_UP);
  // Whoever goes first changes each round.
  for (let round = 0; round < Number(flags.rounds); round++) {
    for (const turn of proxies.keys()) {
      const proxy = proxies[(round + turn) % proxies.length];
      proxy.rounds.push(await measure(proxy, upstream, samples, { seconds: Number(flags.seconds) }));
    }
  }
  const measured = proxies.map((proxy) => ({ ...proxy, ...usageOf(proxy.server.pid) }));
  for (const proxy of measured) show(proxy);
  for (const ours of measured.filter(({ isPeer }) => !isPeer)) {
    for (const peer of measured.filter(({ isPeer }) => isPeer)) compare(ours, peer);
  }
  if (samples === 1) await showFirstTokens(proxies, upstream);
  await Promise.all(proxies.map(({ server }) => server.stop()));
}

const upstream = await startUpstream(["--tokens", flags.tokens]);
console.log(`${flags.clients} clients, ${flags.rounds} rounds of ${flags.seconds} s, ${flags.tokens} tokens a sample`);
if (flags.only !== "relay") {
  await race(upstream, SAMPLES, [
    thinkfold(upstream, `cons@${SAMPLES}`),
    flags.other && thinkfold(upstream, `cons@${SAMPLES}`, flags.other),
    flags.optillm && optillm(upstream, flags.optillm),
    flags["its-hub"] && itsHub(upstream, flags["its-hub"]),
  ]);
}
if (flags.only !== "vote") {
  await race(upstream, 1, [
    thinkfold(upstream, "none"),
    thinkfold(upstream, "auto"),
    flags.other && thinkfold(upstream, "none", flags.other),
    flags.litellm && litellm(upstream, flags.litellm),
  ]);
}
await upstream.stop();
