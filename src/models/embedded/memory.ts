import { freemem, totalmem } from "node:os";

/** What the process can still take without swapping or passing its container's limit. */
export function freeMemory(): number {
  // macOS counts its file cache as used, which leaves almost nothing "free".
  const free = process.platform === "darwin" ? Math.max(freemem(), totalmem() / 2) : freemem();
  const limit = process.constrainedMemory() || Number.POSITIVE_INFINITY;
  return Math.max(0, Math.min(free, limit - process.memoryUsage.rss()));
}
