import { type ChildProcess, spawn } from "node:child_process";
import { createRequire } from "node:module";
import type { Socket } from "node:net";
import { InputError, type InputErrorCode, ThinkfoldError } from "../../support/errors.js";
import type { Answer, Argument, EngineReply, Method } from "./engine/protocol.js";

interface Waiting {
  resolve(answer: unknown): void;
  reject(error: unknown): void;
}

const MAX_STDERR_CHARACTERS = 4000;
const running = new Set<ChildProcess>();

function killAll(): void {
  for (const child of running) child.kill("SIGKILL");
}

export function isDeath(error: unknown): boolean {
  return error instanceof ThinkfoldError && error.code === "engine-died";
}

/** The child process that holds llama.cpp. It keeps the host alive only while something is awaited from it. */
export class EngineProcess {
  private readonly child: ChildProcess;
  private readonly waiting = new Map<number, Waiting>();
  private nextId = 0;
  private awaited = 0;
  private stderr = "";
  private ended: { reason: unknown } | undefined;

  constructor() {
    // The host's own Node flags (a loader, an inspector) are not meant for the engine.
    const env = { ...process.env, NODE_OPTIONS: "" };
    const entry = createRequire(import.meta.url).resolve("#engine");
    this.child = spawn(process.execPath, ["--max-semi-space-size=2", entry], {
      env,
      stdio: ["ignore", "ignore", process.env.THINKFOLD_DEBUG ? "inherit" : "pipe", "ipc"],
      windowsHide: true,
    });
    if (running.size === 0) process.once("exit", killAll);
    running.add(this.child);
    this.child.on("message", (reply) => this.receive(reply as EngineReply));
    this.child.on("error", (error) => this.stop(this.death(error.message)));
    this.child.on("close", (status, signal) => this.stop(this.death(signal ?? `exit status ${status}`)));
    this.child.stderr?.on("data", (data: Buffer) => {
      this.stderr = (this.stderr + data.toString()).slice(-MAX_STDERR_CHARACTERS);
    });
    this.setHandles("unref");
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  get alive(): boolean {
    return this.ended === undefined;
  }

  call<M extends Method>(method: M, argument: Argument<M>): Promise<Answer<M>> {
    if (this.ended) return Promise.reject(this.ended.reason);
    const id = this.nextId++;
    return this.keepHostAlive((resolve, reject) => {
      this.waiting.set(id, { resolve: (answer) => resolve(answer as Answer<M>), reject });
      // A failed send means that the child is gone, which "close" reports with the cause.
      this.child.send({ id, method, argument }, () => {});
    });
  }

  /** Kills the process; waiting and later calls reject with `reason`. */
  stop(reason: unknown = new ThinkfoldError("engine-failed", "The engine was stopped.")): void {
    if (this.ended) return;
    this.ended = { reason };
    this.child.kill("SIGKILL");
    running.delete(this.child);
    if (running.size === 0) process.off("exit", killAll);
    for (const call of this.waiting.values()) call.reject(reason);
    this.waiting.clear();
  }

  /** Resolves once the process is gone, so that the files it wrote can be removed. */
  async exited(): Promise<void> {
    if (this.child.pid === undefined || this.child.exitCode !== null || this.child.signalCode !== null) return;
    await this.keepHostAlive((resolve) => this.child.once("exit", resolve));
  }

  private receive(reply: EngineReply): void {
    const call = this.waiting.get(reply.id);
    this.waiting.delete(reply.id);
    if (!("error" in reply)) {
      call?.resolve(reply.answer);
      return;
    }
    const { code, message, badInput } = reply.error;
    call?.reject(badInput ? new InputError(code as InputErrorCode, message) : new ThinkfoldError(code, message));
  }

  /** Every wait on the child goes through here: Node ends a program whose pending promises have no ref'd handle. */
  private async keepHostAlive<Value>(
    executor: (resolve: (value: Value) => void, reject: (reason: unknown) => void) => void,
  ): Promise<Value> {
    if (this.awaited++ === 0) this.setHandles("ref");
    try {
      return await new Promise(executor);
    } finally {
      if (--this.awaited === 0) this.setHandles("unref");
    }
  }

  /** A death is reported by "close", which waits for stderr as well as for the process and its channel. */
  private setHandles(action: "ref" | "unref"): void {
    this.child[action]();
    this.child.channel?.[action]();
    (this.child.stderr as Socket | null)?.[action]();
  }

  private death(how: string): ThinkfoldError {
    const cause = this.stderr.split("\n").find((line) => /assert|fatal|error|what\(\)/i.test(line));
    const advice =
      how === "SIGKILL"
        ? "If the system ran out of memory, use a smaller model or --cache-tokens."
        : "Set THINKFOLD_DEBUG=1 to see llama.cpp's log.";
    const detail = cause === undefined ? how : `${how}: ${cause.trim().slice(0, 200)}`;
    return new ThinkfoldError("engine-died", `The engine process died (${detail}). ${advice}`);
  }
}
