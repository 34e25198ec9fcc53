import { mkdir, readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { newOwnerName, ownerHasDied, withHeartbeat } from "./owner.js";

const ABANDONED_AFTER_MS = 10 * 60_000;
/** The cache may be a folder that holds other things too, so only names that we could have made are removed. */
const OWNER_NAME = /^[0-9a-f]{12}-\d+-[0-9a-f]{12}$/;

// A failure to tidy up must not hide the result; the next sweep tries again.
const remove = (folder: string): Promise<void> =>
  rm(folder, { recursive: true, force: true, maxRetries: 3 }).catch(() => undefined);

/** Lends a temporary folder on the cache's own disk, so that a finished file can land by renaming. */
export async function withScratchFolder<T>(cache: string, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = join(cache, "tmp", newOwnerName());
  await mkdir(folder, { recursive: true });
  try {
    return await withHeartbeat(folder, () => work(folder));
  } finally {
    await remove(folder);
  }
}

/** Removes the temporary folders of processes that were killed. */
export async function sweepScratchFolders(cache: string): Promise<void> {
  for (const owner of await readdir(join(cache, "tmp")).catch(() => [])) {
    if (!OWNER_NAME.test(owner)) continue;
    const folder = join(cache, "tmp", owner);
    const touched = (await stat(folder).catch(() => undefined))?.mtimeMs ?? Date.now();
    if (ownerHasDied(owner) || Date.now() - touched > ABANDONED_AFTER_MS) await remove(folder);
  }
}
