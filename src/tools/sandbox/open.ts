import { messageOf, oneLine, ThinkfoldError } from "../../support/errors.js";
import type { SandboxBackend } from "./backend.js";
import { bubblewrapBackend } from "./bubblewrap.js";
import { checkSandbox } from "./check.js";
import { containerBackend } from "./container.js";
import { SandboxFailure } from "./execute.js";
import type { Sandbox } from "./sandbox.js";
import { unsandboxedBackend } from "./unsandboxed.js";

function reasonOf(error: unknown): string {
  return error instanceof SandboxFailure ? `its trial run failed with "${error.detail}"` : messageOf(error);
}

/** The first sandbox that runs a test program, or else what each one lacks. */
async function firstWorking(): Promise<Sandbox | { advice: string }> {
  const candidates: Record<string, () => Promise<SandboxBackend>> = {
    ...(process.platform === "linux" && { bubblewrap: bubblewrapBackend }),
    Docker: () => containerBackend("docker"),
    Podman: () => containerBackend("podman"),
  };
  const reasons: string[] = [];
  for (const [name, backend] of Object.entries(candidates)) {
    try {
      return await checkSandbox(await backend());
    } catch (error) {
      reasons.push(`${name}: ${reasonOf(error)}`);
    }
  }
  return {
    advice: oneLine(`Set up one of these (${reasons.join("; ")}), or pass --allow-unsandboxed to run code unconfined.`),
  };
}

/** `allowUnsandboxed` is a last resort: a sandbox that works is used all the same. */
export async function openSandbox(options: { allowUnsandboxed?: boolean | undefined } = {}): Promise<Sandbox> {
  const found = await firstWorking();
  if (!("advice" in found)) return found;
  if (!options.allowUnsandboxed) {
    throw new ThinkfoldError("sandbox-unavailable", `Model-written code needs a sandbox. ${found.advice}`);
  }
  try {
    return await checkSandbox(await unsandboxedBackend());
  } catch (cause) {
    throw new ThinkfoldError("sandbox-unavailable", `Python is needed to run code: ${reasonOf(cause)}.`, { cause });
  }
}

/** The sandbox that `openSandbox` would choose. With none, `advice` says how to get one. */
export async function findSandbox(): Promise<{ kind: Sandbox["kind"]; advice: string | null }> {
  const found = await firstWorking();
  return "advice" in found ? { kind: "none", advice: found.advice } : { kind: found.kind, advice: null };
}
