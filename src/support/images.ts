/** Images for a model, known by their bytes and never by a name or a stated type. */
import { readFileSync, statSync } from "node:fs";
import { messageOf } from "./errors.js";
import { errorCode } from "./file-errors.js";

/** The most that a hosted API takes for one image. */
const MAX_IMAGE_MEBIBYTES = 20;
const MAX_IMAGE_BYTES = MAX_IMAGE_MEBIBYTES * 2 ** 20;

/** By a file's first sixteen bytes, in hex. These are the kinds that the hosted APIs share. */
const SIGNATURES = {
  "image/png": /^89504e470d0a1a0a0000000d49484452/,
  "image/jpeg": /^ffd8ff/,
  // The high bytes of its size keep a text that begins "GIF89a" from passing for one.
  "image/gif": /^474946383[79]61..[01]...[01]/,
  "image/webp": /^52494646.{8}57454250565038/,
};

/** Its message follows the name of what was given: "… is not a PNG, …". */
export class ImageFault extends Error {}

const tooLarge = (): ImageFault => new ImageFault(`is over the limit of ${MAX_IMAGE_MEBIBYTES} MiB. Scale it down.`);

export function imageTypeOf(bytes: Uint8Array): string | undefined {
  const start = Buffer.from(bytes.subarray(0, 16)).toString("hex");
  return Object.entries(SIGNATURES).find(([, signature]) => signature.test(start))?.[0];
}

function checkedImage(bytes: Uint8Array): Buffer {
  if (!imageTypeOf(bytes)) throw new ImageFault("is not a PNG, JPEG, GIF or WebP image. Convert it to one.");
  if (bytes.length > MAX_IMAGE_BYTES) throw tooLarge();
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Undefined for bytes that are no image. */
export function imageUrlOf(bytes: Uint8Array): string | undefined {
  const type = imageTypeOf(bytes);
  return type && `data:${type};base64,${Buffer.from(bytes).toString("base64")}`;
}

/** A data URL, or the bare base64 of an image. */
export const isInlineImage = (text: string): boolean =>
  /^data:/i.test(text) || imageTypeOf(Buffer.from(text.slice(0, 24), "base64")) !== undefined;

export function imageBytes(image: Uint8Array | string): Buffer {
  if (typeof image !== "string") return checkedImage(image);
  if (/^https?:/i.test(image))
    throw new ImageFault("is a web address, which is not fetched. Download the image first.");
  if (!isInlineImage(image)) throw new ImageFault("is not a data URL. Give the image's bytes, or a base64 data URL.");
  return checkedImage(Buffer.from(image.replace(/^data:[^,]*,/i, ""), "base64"));
}

export function readImageFile(path: string): Buffer {
  try {
    const stats = statSync(path);
    // A pipe or a device may never end.
    if (!stats.isFile()) throw new ImageFault("is not a file. Name an image's file.");
    if (stats.size > MAX_IMAGE_BYTES) throw tooLarge();
    return checkedImage(readFileSync(path));
  } catch (cause) {
    if (cause instanceof ImageFault) throw cause;
    const problem = errorCode(cause) === "ENOENT" ? "does not exist" : `cannot be read (${messageOf(cause)})`;
    throw new ImageFault(`${problem}. Check the path.`, { cause });
  }
}
