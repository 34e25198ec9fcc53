/** Reads small files whole: settings, policies, a training's curves and a model's JSON files. */
import { isUtf8 } from "node:buffer";
import { closeSync, openSync, readSync } from "node:fs";
import { unreadable } from "../support/file-errors.js";
import { parseJson } from "../support/json-value.js";
import { FileFault, inSource } from "./bad-file.js";
import { decodeVerbatim, LINE_BREAK } from "./decode-text.js";
import { compact, jsonValues } from "./json-values.js";

/** `encoding` is meant for a command's data, so it applies here only to a file that is not valid UTF-8. */
export function readSmallText(path: string, maxBytes: number, encoding?: string): string {
  const bytes = readStart(path, maxBytes + 1);
  return inSource({ label: path }, () => {
    if (bytes.length > maxBytes) throw new FileFault(`The file is too large: over ${maxBytes} bytes. Check the path.`);
    return decodeVerbatim(bytes, isUtf8(bytes) && !bytes.includes(0) ? undefined : encoding);
  });
}

/** One JSON value. Comments and trailing commas are allowed, as in a table. */
export function readSmallJson(path: string, maxBytes: number, encoding?: string): unknown {
  const text = readSmallText(path, maxBytes, encoding);
  return parseJson(text) ?? inSource({ label: path }, () => parseCommented(text));
}

/** Slower than `JSON.parse`, but its errors have a line. */
function parseCommented(text: string): unknown {
  const [first, second] = jsonValues(text.replace(LINE_BREAK, "\n"));
  const value = first && !second ? parseJson(compact(first.source)) : undefined;
  if (value !== undefined) return value;
  throw new FileFault("This is not valid JSON. Write exactly one value, with no NaN or Infinity.", second?.line);
}

/** The path may be a pipe or a device, whose size is unknown and may be endless. */
function readStart(path: string, maxBytes: number): Buffer {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, "r");
    const bytes = Buffer.allocUnsafe(maxBytes);
    let length = 0;
    for (let read = 1; read > 0 && length < maxBytes; length += read) {
      read = readSync(descriptor, bytes, length, maxBytes - length, null);
    }
    return bytes.subarray(0, length);
  } catch (cause) {
    throw unreadable(path, cause);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
