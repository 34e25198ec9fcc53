import { createReadStream } from "node:fs";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { messageOf } from "../support/errors.js";
import { errorCode } from "../support/file-errors.js";
import { FileFault } from "./bad-file.js";
import { MAX_BYTES, MAX_MEBIBYTES } from "./limits.js";

const NOT_FOUND = "There is no such file. Check the path.";
const NOT_ALLOWED = "The file may not be read. Check its permissions.";
const READ_FAULTS: Readonly<Record<string, string>> = {
  ENOENT: NOT_FOUND,
  ENOTDIR: NOT_FOUND,
  EACCES: NOT_ALLOWED,
  EPERM: NOT_ALLOWED,
  EISDIR: "This is a folder. Name a file in it.",
  EBUSY: "Another program has locked the file. Close it there.",
};

/** The file's bytes, unpacked if they are gzipped. */
export async function readBytes(file: string): Promise<Buffer> {
  const bytes = Buffer.concat(await readChunks(file));
  if (bytes.length > MAX_BYTES) throw new FileFault(`The file is over the limit of ${MAX_MEBIBYTES} MiB. Split it.`);
  return bytes[0] === 0x1f && bytes[1] === 0x8b ? unpack(bytes) : bytes;
}

async function readChunks(file: string): Promise<Buffer[]> {
  try {
    // A pipe has no size to ask for. `end` is inclusive, so a file over the limit gives one byte too many.
    return await createReadStream(file, { end: MAX_BYTES }).toArray();
  } catch (cause) {
    const message =
      READ_FAULTS[errorCode(cause) ?? ""] ?? `The file cannot be read (${messageOf(cause)}). Check the path.`;
    throw new FileFault(message, undefined, { cause });
  }
}

async function unpack(bytes: Buffer): Promise<Buffer> {
  try {
    return await promisify(gunzip)(bytes, { maxOutputLength: MAX_BYTES });
  } catch (cause) {
    const message =
      errorCode(cause) === "ERR_BUFFER_TOO_LARGE"
        ? `Unpacked, the file is over the limit of ${MAX_MEBIBYTES} MiB. Split it.`
        : `The gzip data is damaged or cut short (${messageOf(cause)}). Copy or compress the file again.`;
    throw new FileFault(message, undefined, { cause });
  }
}
