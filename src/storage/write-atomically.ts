import { randomUUID } from "node:crypto";
import { open, realpath, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";

/**
 * A reader sees the old file or the whole new one, even after a crash. The file keeps its permissions, and a link to
 * it stays a link. `beforeReplacing` may throw to leave the old file.
 */
export async function writeAtomically(
  path: string,
  content: string | Uint8Array,
  beforeReplacing?: () => Promise<void>,
): Promise<void> {
  const old = await stat(path).catch(() => undefined);
  const file = old?.isFile() ? await realpath(path) : path;
  const draft = join(dirname(file), `.${randomUUID()}.tmp`);
  try {
    const handle = await open(draft, "wx", old?.mode);
    try {
      // Some file systems have no permissions to set.
      if (old) await handle.chmod(old.mode).catch(() => {});
      await handle.writeFile(content);
      await handle.sync();
    } finally {
      await handle.close();
    }
    await beforeReplacing?.();
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}
