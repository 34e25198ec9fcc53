// A natively built llama-server, and its own count of the work that it has done. docs/benchmarks.md has the recipe.
// On a processor with AMX, GCC 12 drops the stores that set up its tiles, and the server dies of an illegal instruction.
// Put a compiler barrier before _tile_loadconfig in ggml/src/ggml-cpu/amx/mmq.cpp.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startServer } from "./servers.js";

async function metricsOf(origin) {
  const text = await (await fetch(`${origin}/metrics`)).text();
  return (name) => Number(new RegExp(`^llamacpp:${name} (\\S+)`, "m").exec(text)[1]);
}

/** The tokens that it has read and written. A request counts once it has ended, a cancelled one too, so this waits. */
async function countsOf(origin) {
  for (; ; await sleep(50)) {
    const metric = await metricsOf(origin);
    if (metric("requests_processing") + metric("requests_deferred") > 0) continue;
    return { read: metric("prompt_tokens_total"), generated: metric("tokens_predicted_total") };
  }
}

/** `peer` is the build's folder of programs. Sampling is plain, as thinkfold's is. */
export async function startLlamaServer({ peer, path, threads }, flags) {
  const settings = ["-m", path, "-t", threads, "--metrics", "--top-k", 0, "--top-p", 1, "--min-p", 0, ...flags];
  const server = await startServer(
    (port) => [join(peer, "llama-server"), ...settings, "--host", "127.0.0.1", "--port", port].map(String),
    { readyAt: "/health" },
  );
  // The server is stopped on exit, which a signal would skip.
  process.once("SIGTERM", () => process.exit(143));
  return {
    ...server,
    async post(route, body) {
      const response = await fetch(server.origin + route, { method: "POST", body: JSON.stringify(body) });
      if (!response.ok) throw new Error(`llama-server refused ${route}: ${await response.text()}`);
      return response.json();
    },
    /** What `work` gives, with the tokens that the server read and generated for it. */
    async counting(work) {
      const before = await countsOf(server.origin);
      const result = await work();
      const after = await countsOf(server.origin);
      return { ...result, read: after.read - before.read, generated: after.generated - before.generated };
    },
  };
}
