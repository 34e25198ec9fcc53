import { type FileHandle, mkdir, stat, statfs } from "node:fs/promises";
import { ThinkfoldError } from "../support/errors.js";
import { errorCode, isDiskFull } from "../support/file-errors.js";
import { formatBytes } from "../support/format.js";

/** A cache folder, and the environment variable that moves it. */
export interface Store {
  folder: string;
  variable: "THINKFOLD_CACHE" | "HF_HOME" | "HF_HUB_CACHE";
}

function diskFull({ folder, variable }: Store, detail: string, cause?: unknown): ThinkfoldError {
  const message = `The disk that holds ${folder} ${detail}. Free some space, or set ${variable} to another disk.`;
  return new ThinkfoldError("disk-full", message, { cause });
}

/** Runs `write`, and turns the operating system's errors into ones that say what to do. */
export async function writingTo<T>(store: Store, write: () => Promise<T>): Promise<T> {
  try {
    return await write();
  } catch (cause) {
    if (!(cause instanceof Error && "syscall" in cause)) throw cause;
    if (isDiskFull(cause)) throw diskFull(store, "is full", cause);
    const fix = `Make it writable, or set ${store.variable} to another folder.`;
    // Node's recursive mkdir reports a read-only disk as ENOENT, which would mislead.
    const reason = errorCode(cause) === "ENOENT" ? "" : ` (${errorCode(cause)})`;
    throw new ThinkfoldError("file-system", `Cannot write to ${store.folder}${reason}. ${fix}`, { cause });
  }
}

export async function requireSpace(store: Store, bytes: number): Promise<void> {
  await mkdir(store.folder, { recursive: true });
  const disk = await statfs(store.folder).catch(() => undefined);
  // Some network and FUSE file systems report no size at all; there the write itself has to tell.
  if (disk === undefined || disk.blocks === 0) return;
  const free = disk.bavail * disk.bsize;
  if (free < bytes) throw diskFull(store, `is too full: ${formatBytes(bytes)} needed, ${formatBytes(free)} free`);
}

export async function sizeOf(path: string): Promise<number | undefined> {
  const stats = await stat(path).catch(() => undefined);
  return stats?.isFile() ? stats.size : undefined;
}

/** One `write` may take only part of the data, as it does just before a disk fills. */
export async function writeAll(file: FileHandle, data: Uint8Array, position: number): Promise<void> {
  for (let done = 0; done < data.length; ) {
    done += (await file.write(data, done, data.length - done, position + done)).bytesWritten;
  }
}
