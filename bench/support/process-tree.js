// What a process and its descendants use, from Linux's /proc.
import { readdirSync, readFileSync } from "node:fs";
import { sum } from "./statistics.js";

const TICKS_A_SECOND = 100;

/** A thread may end between being listed and being read. */
function read(path) {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (error.code === "ENOENT" || error.code === "ESRCH") return "";
    throw error;
  }
}

const statOf = (pid) => read(`/proc/${pid}/stat`).split(") ").at(-1).split(" ").map(Number);

function treeOf(root) {
  const parents = readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => [Number(pid), statOf(pid)[1]]);
  const under = (pid) => [pid, ...parents.filter(([, parent]) => parent === pid).flatMap(([child]) => under(child))];
  return under(root);
}

const bytesOf = (pid, field) => 1024 * Number(read(`/proc/${pid}/status`).match(`${field}:\\s+(\\d+)`)?.[1] ?? 0);

/** Resident memory now and at each process's peak, and processor time so far. */
export function usageOf(root) {
  const tree = treeOf(root);
  return {
    bytes: sum(tree.map((pid) => bytesOf(pid, "VmRSS"))),
    peakBytes: sum(tree.map((pid) => bytesOf(pid, "VmHWM"))),
    cpuSeconds: sum(tree.flatMap((pid) => statOf(pid).slice(11, 15))) / TICKS_A_SECOND,
  };
}
