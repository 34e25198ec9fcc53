import { availableParallelism } from "node:os";
import { expect, test } from "vitest";
import { physicalCores, quotaCores, usableCores } from "./cores.js";

const version2 = (limits) => ({
  "/proc/self/cgroup": "0::/pod/app\n",
  ...Object.fromEntries(Object.entries(limits).map(([group, max]) => [`/sys/fs/cgroup${group}/cpu.max`, `${max}\n`])),
});

const version1 = (quota) => ({
  "/proc/self/cgroup": "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n",
  "/sys/fs/cgroup/cpu/cpu.cfs_quota_us": `${quota}\n`,
  "/sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000\n",
});

test.each([
  ["no control groups", {}, Infinity],
  ["no limit", version2({ "/pod/app": "max 100000" }), Infinity],
  ["a limit of its own", version2({ "/pod/app": "250000 100000" }), 2.5],
  ["a tighter parent", version2({ "/pod/app": "800000 100000", "/pod": "100000 50000" }), 2],
  ["a container that sees only its own group", version2({ "": "50000 100000" }), 0.5],
  ["a version 1 limit", version1(300000), 3],
  ["version 1 without a limit", version1(-1), Infinity],
])("the quota with %s", (_, files, cores) => {
  expect(quotaCores((path) => files[path])).toBe(cores);
});

/** Four cores with two threads each: processor n shares its core with n + 4. */
const machineAllowing = (list) => (path) => {
  if (path === "/proc/self/status") return `Name:\tnode\nCpus_allowed:\tff\nCpus_allowed_list:\t${list}\n`;
  const core = Number(/cpu(\d+)\/topology/.exec(path)?.[1]) % 4;
  return `${core},${core + 4}\n`;
};

test.each([
  ["0-7", 4],
  ["0,4", 1],
  ["0-1,6", 3],
  ["3", 1],
])("the processors %s are %i physical cores", (list, cores) => {
  expect(physicalCores(machineAllowing(list))).toBe(cores);
});

test("a hidden topology sets no limit", () => {
  expect(physicalCores(() => undefined)).toBe(Infinity);
  expect(physicalCores((path) => (path === "/proc/self/status" ? "Cpus_allowed_list:\t0-3\n" : undefined))).toBe(
    Infinity,
  );
});

test("the usable cores are a whole number that the machine has", () => {
  expect(Array.from({ length: availableParallelism() }, (_, index) => index + 1)).toContain(usableCores());
});
