import { usableCores } from "../../models/embedded/cores.js";
import { InputError } from "../../support/errors.js";
import { Queue } from "../../support/queue.js";
import type { SandboxBackend } from "./backend.js";
import { runProgram, SandboxFailure } from "./execute.js";
import { DEFAULT_SECONDS, MAX_SECONDS } from "./limits.js";
import type { Sandbox } from "./sandbox.js";

/** It imports what scoring does, since a module that is missing would fail every program. */
const SELF_TEST = "import ast, json, math, random, re, textwrap, types\nprint(math.isqrt(1764))";

/** One queue for the process, however many sandboxes it opens. */
let queue: Queue | undefined;

/** The backend as a sandbox, once a test program has run in it. */
export async function checkSandbox(backend: SandboxBackend): Promise<Sandbox> {
  const sandbox: Sandbox = {
    kind: backend.kind,
    async runPython(source, { seconds = DEFAULT_SECONDS, signal } = {}) {
      if (!(seconds > 0 && seconds <= MAX_SECONDS)) {
        throw new InputError("bad-option", `seconds must be above 0 and at most ${MAX_SECONDS}, not ${seconds}.`);
      }
      queue ??= new Queue(usableCores());
      return queue.run(() => runProgram(backend, source, seconds, signal), signal);
    },
  };
  const { status, stdout, stderr } = await sandbox.runPython(SELF_TEST);
  if (status !== "ok" || stdout.trim() !== "42") {
    throw new SandboxFailure(backend, stderr.trim().split("\n").at(-1) || "wrong output");
  }
  return sandbox;
}
