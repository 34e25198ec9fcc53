import type { SandboxBackend } from "./backend.js";
import { findPython } from "./python.js";
import { SUPERVISOR_ARGS, supervisedEnding } from "./supervisor.js";

/** Limits against accidents only: the program has the user's files and network. */
export async function unsandboxedBackend(): Promise<SandboxBackend> {
  const { executable } = await findPython();
  return {
    kind: "none",
    launch: () => ({ command: executable, args: SUPERVISOR_ARGS, env: process.env }),
    ending: supervisedEnding,
  };
}
