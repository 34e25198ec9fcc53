import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));
export const HAS_PROCESS_GROUPS = process.platform !== "win32";

/** For `expect.poll`. Generous, as a busy machine can stall a process for seconds. */
export const PATIENTLY = { timeout: 60_000, interval: 50 };

/** The live processes of a group. One that has died and only waits to be reaped does not count. */
export function processesOf(group) {
  return execFileSync("ps", ["-A", "-o", "pgid=,pid=,stat=,time="], { encoding: "utf8" })
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/))
    .filter(([pgid, , state]) => Number(pgid) === group && !state.startsWith("Z"))
    .map(([, pid, , time]) => ({
      pid: Number(pid),
      cpuSeconds: time.split(":").reduce((seconds, part) => seconds * 60 + Number(part), 0),
    }));
}

/** Starts Node in a process group of its own, as a shell does. The group is killed when the test ends. */
export function startNode(args, { env = {}, input = "", cwd = ROOT } = {}) {
  const child = spawn(process.execPath, args, {
    cwd,
    env: { ...process.env, THINKFOLD_DEBUG: "", HF_HUB_CACHE: "", HF_HUB_OFFLINE: "", HF_TOKEN: "", ...env },
    detached: HAS_PROCESS_GROUPS,
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  // A program that refuses its arguments never reads its input.
  child.stdin.on("error", () => {}).end(input);
  onTestFinished(() => {
    try {
      process.kill(HAS_PROCESS_GROUPS ? -child.pid : child.pid, "SIGKILL");
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  });
  return { pid: child.pid, output, ended: once(child, "close").then(([status]) => ({ status, ...output })) };
}
