// Servers in processes of their own, on loopback.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));
const UPSTREAM = fileURLToPath(new URL("upstream.js", import.meta.url));
/** optillm imports PyTorch as it starts. */
const START_MS = 300_000;

const running = new Set();
process.once("exit", () => {
  for (const child of running) child.kill("SIGKILL");
});

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

const responds = (url) =>
  fetch(url).then(
    async (response) => (await response.text()) && response.ok,
    () => false,
  );

/** `command` gets a free port. Beyond `env`, the server inherits no key and no proxy setting. */
export async function startServer(command, { readyAt = "/v1/models", env, cwd } = {}) {
  const port = await freePort();
  const [program, ...args] = command(String(port));
  const { PATH, HOME, THINKFOLD_CACHE } = process.env;
  const child = spawn(program, args, {
    cwd,
    env: { PATH, HOME, THINKFOLD_CACHE, ...env },
    stdio: ["ignore", "ignore", "pipe"],
  });
  let log = "";
  const note = (text) => {
    log = (log + text).slice(-2000);
  };
  running.add(child);
  child.stderr.on("data", note);
  child.once("error", note);
  const ended = new Promise((resolve) => child.once("close", resolve)).then(() => running.delete(child));
  const origin = `http://127.0.0.1:${port}`;
  const stop = () => {
    child.kill("SIGKILL");
    return ended;
  };
  for (const deadline = Date.now() + START_MS; !(await responds(origin + readyAt)); await sleep(50)) {
    if (running.has(child) && Date.now() < deadline) continue;
    await stop();
    throw new Error(`${program} did not start: ${log}`);
  }
  return { origin, pid: child.pid, stop, log: () => log };
}

export async function startUpstream(flags) {
  const server = await startServer((port) => [process.execPath, UPSTREAM, "--port", port, ...flags]);
  return { ...server, url: `${server.origin}/v1`, stats: async () => (await fetch(`${server.origin}/stats`)).json() };
}

export function startThinkfold(flags, env, cli = CLI) {
  return startServer((port) => [process.execPath, cli, "serve", "--port", port, ...flags], { env, readyAt: "/health" });
}
