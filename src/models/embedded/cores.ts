import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { posix } from "node:path";

export type ReadFile = (path: string) => string | undefined;

function readSystemFile(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return undefined;
  }
}

function withAncestors(group: string): string[] {
  return group === "/" ? ["/"] : [group, ...withAncestors(posix.dirname(group))];
}

/** The tightest CPU quota of the process's control group and its ancestors, in cores. */
export function quotaCores(read: ReadFile): number {
  const quotas = [Number.POSITIVE_INFINITY];
  for (const line of (read("/proc/self/cgroup") ?? "").split("\n")) {
    const [, controllers, group] = /^\d+:([^:]*):(\/.*)$/.exec(line) ?? [];
    if (controllers === undefined || group === undefined) continue;
    for (const folder of withAncestors(group)) {
      const file = (root: string, name: string): string | undefined => read(posix.join(root, folder, name));
      let limit: (string | undefined)[] = [];
      if (controllers === "") limit = file("/sys/fs/cgroup", "cpu.max")?.split(" ") ?? [];
      else if (controllers.split(",").includes("cpu")) {
        limit = ["cpu.cfs_quota_us", "cpu.cfs_period_us"].map((name) => file("/sys/fs/cgroup/cpu", name));
      }
      const cores = Number(limit[0]) / Number(limit[1]);
      if (cores > 0) quotas.push(cores);
    }
  }
  return Math.min(...quotas);
}

/** Physical cores among the processors that the process may run on. */
export function physicalCores(read: ReadFile): number {
  const allowed = /^Cpus_allowed_list:\s*(\S+)/m.exec(read("/proc/self/status") ?? "")?.[1];
  if (allowed === undefined) return Number.POSITIVE_INFINITY;
  const cores = new Set<string>();
  for (const range of allowed.split(",")) {
    const [first = 0, last = first] = range.split("-").map(Number);
    for (let cpu = first; cpu <= last; cpu++) {
      const siblings = read(`/sys/devices/system/cpu/cpu${cpu}/topology/thread_siblings_list`);
      if (siblings !== undefined) cores.add(siblings);
    }
  }
  return cores.size || Number.POSITIVE_INFINITY;
}

function macPerformanceCores(): number {
  try {
    return Number(execFileSync("/usr/sbin/sysctl", ["-n", "hw.perflevel0.physicalcpu"], { stdio: "pipe" })) || 1;
  } catch {
    return Number.POSITIVE_INFINITY;
  }
}

/** ggml's threads spin while they wait for each other, so one thread too many slows every step badly. */
export function usableCores(): number {
  const limits = [availableParallelism()];
  if (process.platform === "linux") limits.push(quotaCores(readSystemFile), physicalCores(readSystemFile));
  if (process.platform === "darwin") limits.push(macPerformanceCores());
  // Windows does not tell Node which processors share a core; large x64 machines have two on each.
  if (process.platform === "win32" && process.arch === "x64") limits.push(Math.max(4, availableParallelism() / 2));
  return Math.max(1, Math.floor(Math.min(...limits)));
}
