import { open } from "node:fs/promises";
import { unreadable } from "../../../support/file-errors.js";

/** Node refuses a read of 2 GiB or more. */
const MAX_READ_BYTES = 2 ** 28;

/** Fills `target` from the byte `start` on. Returns how many bytes it read, which is fewer only where the file ends. */
export async function readInto(target: Uint8Array, path: string, start: number): Promise<number> {
  try {
    const file = await open(path);
    try {
      let filled = 0;
      while (filled < target.length) {
        const length = Math.min(MAX_READ_BYTES, target.length - filled);
        const { bytesRead } = await file.read(target, filled, length, start + filled);
        if (bytesRead === 0) break;
        filled += bytesRead;
      }
      return filled;
    } finally {
      await file.close();
    }
  } catch (error) {
    throw unreadable(path, error);
  }
}

export async function readRange(path: string, start: number, length: number): Promise<Buffer> {
  const buffer = Buffer.alloc(length);
  return buffer.subarray(0, await readInto(buffer, path, start));
}
