// its_hub's particle filter over llama-server.
import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { startServer } from "./servers.js";

const WORKER = fileURLToPath(new URL("its_hub_worker.py", import.meta.url));

/** The server's own totals of the tokens that it has read and written. */
async function countsOf({ origin }) {
  const text = await (await fetch(`${origin}/metrics`)).text();
  const total = (name) => Number(new RegExp(`^llamacpp:${name} (\\S+)`, "m").exec(text)[1]);
  return { read: total("prompt_tokens_total"), generated: total("tokens_predicted_total") };
}

/** One slot a particle, in one shared cache, and plain sampling as thinkfold's is. */
export async function startItsHub({ python, peer, path, threads, particles }) {
  const settings = ["-m", path, "-t", threads, "-c", 8192, "-kvu", "-np", particles, "--metrics"];
  const sampling = ["--top-k", 0, "--top-p", 1, "--min-p", 0];
  const server = await startServer(
    (port) => [join(peer, "llama-server"), ...settings, ...sampling, "--host", "127.0.0.1", "--port", port].map(String),
    { readyAt: "/health" },
  );
  // The server is stopped on exit, which a signal would skip.
  process.once("SIGTERM", () => process.exit(143));
  const worker = spawn(python, [WORKER], { stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface({ input: worker.stdout })[Symbol.asyncIterator]();
  const send = (message) => worker.stdin.write(`${JSON.stringify(message)}\n`);
  return {
    /** `score` gives one score for a partial reply. */
    async solve(job, score) {
      const before = await countsOf(server);
      send({ ...job, particles, url: `${server.origin}/v1` });
      for (;;) {
        const { value, done } = await lines.next();
        if (done) throw new Error("its_hub stopped. Is its_hub[lm] installed for that Python, with numpy?");
        const { replies, ...result } = JSON.parse(value);
        if (replies) {
          send(replies.map(score));
          continue;
        }
        const after = await countsOf(server);
        return { ...result, read: after.read - before.read, generated: after.generated - before.generated };
      }
    },
    stop() {
      worker.stdin.end();
      return server.stop();
    },
  };
}
