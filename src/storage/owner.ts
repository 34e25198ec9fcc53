import { randomBytes } from "node:crypto";
import { readFileSync, readlinkSync } from "node:fs";
import { utimes } from "node:fs/promises";
import { hostname } from "node:os";
import { errorCode } from "../support/file-errors.js";
import { shortHash } from "../support/hash.js";

const HEARTBEAT_MS = 2000;

/** Names the set of processes whose ids mean the same as ours. Containers may share a host name, but not ids. */
function processSpace(): string {
  let namespace = "";
  try {
    namespace = readlinkSync("/proc/self/ns/pid");
  } catch {
    // Only Linux has it.
  }
  return shortHash(`${hostname()} ${namespace}`);
}

/** A file name that is never used twice and that says which process made it. */
export function newOwnerName(): string {
  return `${processSpace()}-${process.pid}-${randomBytes(6).toString("hex")}`;
}

export function ownerIsHere(ownerName: string): boolean {
  return ownerName.split("-")[0] === processSpace();
}

/** A killed process that its parent has not collected yet still takes signals. */
function isZombie(pid: number): boolean {
  try {
    return /\) Z /.test(readFileSync(`/proc/${pid}/stat`, "latin1"));
  } catch {
    return false;
  }
}

/** True only when that is certain. For a process elsewhere, its heartbeat has to tell. */
export function ownerHasDied(ownerName: string): boolean {
  if (!ownerIsHere(ownerName)) return false;
  const pid = Number(ownerName.split("-")[1]);
  try {
    process.kill(pid, 0);
    return isZombie(pid);
  } catch (error) {
    return errorCode(error) === "ESRCH";
  }
}

/** Keeps touching `path` while `work` runs, to show that its owner lives. */
export async function withHeartbeat<T>(path: string, work: () => Promise<T>): Promise<T> {
  const timer = setInterval(() => void utimes(path, new Date(), new Date()).catch(() => undefined), HEARTBEAT_MS);
  try {
    return await work();
  } finally {
    clearInterval(timer);
  }
}
