import { usableCores } from "../../models/embedded/cores.js";
import { InputError } from "../../support/errors.js";
import { Queue } from "../../support/queue.js";
import type { SandboxBackend } from "./backend.js";
import { execute, SandboxFailure } from "./execute.js";
import { DEFAULT_SECONDS, MAX_SECONDS } from "./limits.js";
import type { Sandbox } from "./sandbox.js";

/** It imports what scoring does, since a module that is missing would fail every program. */
const TRIAL = "import ast, json, math, random, re, textwrap, types\nprint(math.isqrt(1764))";

/** One queue for the process, however many sandboxes it opens. */
let queue: Queue | undefined;

/** The backend as a sandbox, once a trial run has shown that it works on this machine. */
export async function proveSandbox(backend: SandboxBackend): Promise<Sandbox> {
  const sandbox: Sandbox = {
    kind: backend.kind,
    async runPython(source, { seconds = DEFAULT_SECONDS, signal } = {}) {
      if (!(seconds > 0 && seconds <= MAX_SECONDS)) {
        throw new InputError("bad-option", `seconds must be above 0 and at most ${MAX_SECONDS}, not ${seconds}.`);
      }
      queue ??= new Queue(usableCores());
      return queue.run(() => execute(backend, source, seconds, signal), signal);
    },
  };
  const { status, stdout, stderr } = await sandbox.runPython(TRIAL);
  if (status !== "ok" || stdout.trim() !== "42") {
    throw new SandboxFailure(backend, stderr.trim().split("\n").at(-1) || "wrong output");
  }
  return sandbox;
}
