import { readdirSync, readFileSync } from "node:fs";
import { messageOf } from "../../src/support/errors.js";
import { bubblewrapBackend } from "../../src/tools/sandbox/bubblewrap.js";
import { checkSandbox } from "../../src/tools/sandbox/check.js";
import type { Sandbox } from "../../src/tools/sandbox/sandbox.js";

/** Undefined when this machine lacks it, so that its tests can skip; in CI that is a failure. */
export async function unlessMissing<T>(name: string, open: () => Promise<T>): Promise<T | undefined> {
  try {
    return await open();
  } catch (error) {
    if (process.env.CI) throw error;
    console.warn(`Skipping the tests that need ${name}: ${messageOf(error)}`);
    return undefined;
  }
}

/** Not through `openSandbox`, which would go on to a real container engine. */
export function bubblewrapForTests(): Promise<Sandbox | undefined> {
  return unlessMissing("bubblewrap and Python", async () => checkSandbox(await bubblewrapBackend()));
}

/** A program that sleeps under a name by which `isRunning` finds it. Linux keeps 15 characters. */
export function sleeperNamed(name: string): string {
  return `import ctypes, time\nctypes.CDLL(None).prctl(15, b"${name}", 0, 0, 0)\ntime.sleep(25)`;
}

export function isRunning(name: string): boolean {
  return readdirSync("/proc")
    .filter((entry) => /^\d+$/.test(entry))
    .some((pid) => {
      try {
        return new RegExp(`\\(${name}\\) [^Z]`).test(readFileSync(`/proc/${pid}/stat`, "utf8"));
      } catch {
        return false;
      }
    });
}
