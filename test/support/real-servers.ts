/** A real llama-server and a real Ollama on free loopback ports, each with a home of its own and our small GGUF. */
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { resolveModel } from "../../src/models/embedded/files/resolve.js";
import { HAS_PROCESS_GROUPS } from "./processes.js";
import { requireSmallModel, SMALL_MODEL } from "./real-engine.js";
import { temporaryFolder } from "./tiny-files.js";

type Skip = (note: string) => void;

export interface RealServer {
  /** Its root, without `/v1`. */
  origin: string;
  /** For `solve()` and `loadModel()`. */
  options: { baseUrl: string; model: string; apiKey: string };
}

export const CONTEXT_TOKENS = 512;

function findProgram(name: string, variable: string, skip: Skip): string {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name));
  const found = process.env[variable] || onPath.find((path) => existsSync(path));
  if (found) return found;
  const note = `This test needs ${name}. Put it on PATH, or set ${variable} to its executable.`;
  if (!process.env.CI) {
    console.warn(`Skipped: ${note}`);
    skip(note);
  }
  throw new Error(note);
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Resolves once `url` answers. The program and its children are killed when the test ends. */
async function start(program: string, args: string[], env: NodeJS.ProcessEnv, url: string): Promise<void> {
  const child = spawn(program, args, { env, detached: HAS_PROCESS_GROUPS, stdio: ["ignore", "ignore", "pipe"] });
  let log = "";
  child.stderr.on("data", (text) => {
    log = (log + text).slice(-4000);
  });
  await once(child, "spawn");
  const ended = once(child, "close");
  const isRunning = () => child.exitCode === null && child.signalCode === null;
  onTestFinished(async () => {
    if (isRunning()) process.kill((HAS_PROCESS_GROUPS ? -1 : 1) * (child.pid as number), "SIGKILL");
    await ended;
  });
  while (isRunning()) {
    if ((await fetch(url).catch(() => undefined))?.ok) return;
    await sleep(100);
  }
  throw new Error(`${program} did not start:\n${log}`);
}

async function prepare(skip: Skip) {
  await requireSmallModel(skip);
  const { path: gguf } = await resolveModel(SMALL_MODEL);
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const home = await temporaryFolder();
  const server: RealServer = { origin, options: { baseUrl: `${origin}/v1`, model: "small", apiKey: "" } };
  return { gguf, port, home, server, env: { PATH: process.env.PATH, HOME: home } };
}

/** It has four slots, and counts its tokens at `/metrics`. */
export async function startLlamaServer(skip: Skip): Promise<RealServer> {
  const program = findProgram("llama-server", "THINKFOLD_TEST_LLAMA_SERVER", skip);
  const { gguf, port, server, env } = await prepare(skip);
  const address = ["--host", "127.0.0.1", "--port", String(port)];
  const sizes = ["--threads", "1", "--parallel", "4", "--ctx-size", String(4 * CONTEXT_TOKENS)];
  const args = ["--model", gguf, "--alias", "small", "--metrics", ...address, ...sizes];
  await start(program, args, { ...env, OMP_NUM_THREADS: "1" }, `${server.origin}/health`);
  return server;
}

/** It answers one request at a time, as it does by default. */
export async function startOllama(skip: Skip): Promise<RealServer> {
  const program = findProgram("ollama", "THINKFOLD_TEST_OLLAMA", skip);
  const { gguf, port, home, server, env: usual } = await prepare(skip);
  const env = {
    ...usual,
    ...{ OLLAMA_HOST: `127.0.0.1:${port}`, OLLAMA_MODELS: join(home, "models") },
    ...{ OLLAMA_CONTEXT_LENGTH: String(CONTEXT_TOKENS), OLLAMA_NO_CLOUD: "1" },
  };
  await start(program, ["serve"], env, `${server.origin}/api/version`);
  const modelfile = join(home, "Modelfile");
  await writeFile(modelfile, `FROM ${gguf}\nPARAMETER num_thread 1\n`);
  await promisify(execFile)(program, ["create", "small", "--file", modelfile], { env });
  return server;
}
