import type { Backend } from "./backend.js";
import { findPython } from "./python.js";
import { SUPERVISOR_ARGS, supervisedEnding } from "./supervisor.js";

/** Limits against accidents only: the program has the user's files and network. */
export async function unsandboxedBackend(): Promise<Backend> {
  const { executable } = await findPython();
  return {
    kind: "none",
    launch: () => ({ command: executable, args: SUPERVISOR_ARGS, env: process.env }),
    ending: supervisedEnding,
  };
}
