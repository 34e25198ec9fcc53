import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import type { Writable } from "node:stream";
import { messageOf, ThinkfoldError } from "../../support/errors.js";
import type { Launch, SandboxBackend } from "./backend.js";
import { request, STARTED } from "./launcher.js";
import { clockSeconds, MAX_OUTPUT_BYTES, MAX_START_SECONDS } from "./limits.js";
import type { Execution } from "./sandbox.js";

const TICKS_PER_SECOND = 10;
/** For a supervisor to kill its program and clear up, before it is killed itself. */
const GRACE_MILLISECONDS = 2000;

type StopReason = "timeout" | "too-much-output" | "abort";

/** The sandbox failed, which says nothing about the program. */
export class SandboxFailure extends ThinkfoldError {
  readonly detail: string;

  constructor(backend: SandboxBackend, detail: string) {
    const subject = backend.kind === "none" ? "Python" : `The ${backend.kind} sandbox`;
    super("sandbox-failed", `${subject} failed (${detail}). Check it with \`thinkfold doctor\`, then try again.`);
    this.detail = detail;
  }
}

function start({ command, args, env, extraInput }: Launch, input: string): ChildProcess {
  const child = spawn(command, args, {
    env,
    stdio: ["pipe", "pipe", "pipe", extraInput ? "pipe" : "ignore"],
    // A session of its own: no terminal to type into, and one group to kill.
    detached: process.platform !== "win32",
    windowsHide: true,
  });
  // A command that exits without reading is judged by its exit status.
  for (const stream of child.stdio ?? []) stream?.on("error", () => {});
  child.stdin?.write(input);
  if (extraInput) (child.stdio?.[3] as Writable | undefined)?.end(extraInput);
  return child;
}

function kill(child: ChildProcess): void {
  if (child.pid !== undefined && child.exitCode === null && child.signalCode === null) {
    try {
      process.kill(process.platform === "win32" ? child.pid : -child.pid, "SIGKILL");
    } catch {
      // It has just ended.
    }
  }
}

/** Asks a supervisor to end its program; bubblewrap has none, and takes its program with it when killed. */
function halt(child: ChildProcess, backend: SandboxBackend): void {
  child.stdin?.destroy();
  if (backend.kind === "bubblewrap") kill(child);
  const killTimer = setTimeout(() => {
    kill(child);
    for (const stream of child.stdio) stream?.destroy();
  }, GRACE_MILLISECONDS);
  child.once("close", () => clearTimeout(killTimer));
}

/** Runs one program, and settles only once it is gone. */
export async function runProgram(
  backend: SandboxBackend,
  source: string,
  seconds: number,
  signal?: AbortSignal,
): Promise<Execution> {
  signal?.throwIfAborted();
  const launch = backend.launch();
  let child: ChildProcess;
  try {
    child = start(launch, request(source, seconds));
    await once(child, "spawn");
  } catch (error) {
    throw new SandboxFailure(backend, messageOf(error));
  }

  let stopped: StopReason | undefined;
  const stop = (reason: StopReason): void => {
    if (stopped === undefined) halt(child, backend);
    stopped ??= reason;
  };

  const stdout: Buffer[] = [];
  const stderr: Buffer[] = [];
  let bytesLeft = MAX_OUTPUT_BYTES + STARTED.length;
  const collect = (chunks: Buffer[]) => (chunk: Buffer) => {
    if (bytesLeft > 0) chunks.push(chunk.subarray(0, bytesLeft));
    bytesLeft -= chunk.length;
    if (bytesLeft < 0) stop("too-much-output");
  };
  child.stdout?.on("data", collect(stdout));
  child.stderr?.on("data", collect(stderr));

  // Ticks and not a deadline: while this process is stalled or suspended, the program is not charged.
  let ticksLeft = MAX_START_SECONDS * TICKS_PER_SECOND;
  const clock = setInterval(() => --ticksLeft < 0 && stop("timeout"), 1000 / TICKS_PER_SECOND);
  let preamble = "";
  child.stderr?.on("data", function awaitStart(chunk: Buffer) {
    preamble += chunk.toString("utf8");
    if (preamble.includes(STARTED)) ticksLeft = clockSeconds(seconds) * TICKS_PER_SECOND;
    if (preamble.includes(STARTED) || preamble.length > MAX_OUTPUT_BYTES) child.stderr?.off("data", awaitStart);
  });

  const abort = (): void => stop("abort");
  signal?.addEventListener("abort", abort);
  if (signal?.aborted) abort();
  await new Promise((resolve) => child.once("close", resolve));
  clearInterval(clock);
  signal?.removeEventListener("abort", abort);

  const ending = child.exitCode === null ? undefined : backend.ending(child.exitCode);
  if (ending === undefined) await launch.stop?.();
  signal?.throwIfAborted();

  const errors = Buffer.concat(stderr).toString("utf8");
  const status = stopped ?? ending;
  if (!preamble.includes(STARTED) || status === undefined || status === "abort") {
    const lastLine = errors.replace(STARTED, "").trim().split("\n").at(-1)?.slice(0, 200);
    const end = stopped
      ? `it did not start in ${MAX_START_SECONDS} s`
      : `it ended with ${child.signalCode ?? child.exitCode}`;
    throw new SandboxFailure(backend, lastLine || end);
  }
  const programErrors = errors.slice(errors.indexOf(STARTED) + STARTED.length);
  return { status, stdout: Buffer.concat(stdout).toString("utf8"), stderr: programErrors };
}
