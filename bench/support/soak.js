// Many clients on `thinkfold serve`, streamed and not, over an upstream that fails one call in ten.
import { setTimeout as sleep } from "node:timers/promises";
import { load } from "./load.js";
import { startThinkfold, startUpstream } from "./servers.js";
import { MODEL } from "./sums.js";

/** For hang-ups to reach the upstream. It is shorter than a stall takes to time out, which would hide a leak. */
const SETTLE_MS = 500;

/** `watch` is called with the server's process id every second of the load. */
export async function soak({ clients, seconds, requests, seed, retryAfter, stallSeconds, watch }) {
  const upstream = await startUpstream(["--faults", "0.1", "--seed", `${seed}`, "--retry-after", `${retryAfter}`]);
  let server;
  let watching;
  try {
    const patience = ["--timeout", `${stallSeconds}`, "--idle-timeout", `${stallSeconds}`];
    server = await startThinkfold(["--base-url", upstream.url, "--model", MODEL, ...patience]);
    watching = setInterval(() => watch?.(server.pid), 1000);
    const fieldsFor = (client) => ({ model: `cons@8/${MODEL}`, stream: client % 2 === 1 });
    const result = await load(server.origin, { clients, seconds, requests, fieldsFor });
    await sleep(SETTLE_MS);
    return { ...result, upstream: await upstream.stats(), healthy: (await fetch(`${server.origin}/health`)).ok };
  } finally {
    clearInterval(watching);
    await Promise.all([server?.stop(), upstream.stop()]);
  }
}
