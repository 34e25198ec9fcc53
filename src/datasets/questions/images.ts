/** The images that a dataset's cells hold or name. */
import { existsSync, realpathSync } from "node:fs";
import { isAbsolute, relative, resolve, sep } from "node:path";
import { InputError } from "../../support/errors.js";
import { shortHash } from "../../support/hash.js";
import { ImageFault, imageBytes, isInlineImage, readImageFile } from "../../support/images.js";
import { isObject, parseJson } from "../../support/json-value.js";
import { memoize } from "../../support/memoize.js";
import { quote } from "../../support/suggest.js";
import { FileFault } from "../../tables/bad-file.js";
import type { DatasetImage } from "../dataset.js";

/** Takes a path, a data URL, or Hugging Face's record of `bytes` and `path`. */
export type ImageReader = (given: unknown, line: number) => DatasetImage;

const hashOf = (bytes: Buffer): string => shortHash(bytes, 24);

function isInside(folder: string, path: string): boolean {
  const way = relative(realpathSync(folder), realpathSync(path));
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

/** Its bytes are read again when they are sent, so that a dataset's images need not fit in memory. */
function imageInFile(written: string, folder: string): DatasetImage {
  const path = resolve(folder, written);
  // A dataset may come from anyone, and must not have the user's own pictures uploaded.
  if (existsSync(path) && !isInside(folder, path) && !isInside(".", path)) {
    throw new ImageFault("lies outside the data's folder and the current one. Run this from a folder that holds it.");
  }
  const hash = hashOf(readImageFile(path));
  const bytes = (): Buffer => {
    try {
      const now = readImageFile(path);
      if (hashOf(now) === hash) return now;
    } catch (error) {
      if (!(error instanceof ImageFault)) throw error;
    }
    throw new InputError(
      "bad-file",
      `The image ${quote(written)} has changed since the data was read. Run this again.`,
    );
  };
  return { hash, bytes };
}

/** Paths are relative to `folder`. */
export function imageReader(folder: string): ImageReader {
  const inFile = memoize((written: string) => imageInFile(written, folder));
  return (given, line) => {
    const text = isObject(given) ? (given.bytes ?? given.path) : given;
    if (typeof text !== "string") {
      throw new FileFault("An image must be a path, a data URL, or a record of bytes and path. Correct it.", line);
    }
    const isBytes = isObject(given) && text === given.bytes;
    const isPath = !isBytes && !isInlineImage(text) && !/^https?:/i.test(text);
    try {
      if (isPath) return inFile(text);
      // A table has a data URL for any bytes that are an image, and text for the rest.
      const bytes = (): Buffer => imageBytes(isBytes && !isInlineImage(text) ? Buffer.from(text) : text);
      return { hash: hashOf(bytes()), bytes };
    } catch (error) {
      if (!(error instanceof ImageFault)) throw error;
      throw new FileFault(`The image ${isBytes ? "in this row" : quote(text)} ${error.message}`, line);
    }
  };
}

/** A cell holds no image, one, or a JSON array of them. */
export function imagesInCell(cell: string, line: number, read: ImageReader): DatasetImage[] {
  const text = cell.trim();
  const value = /^[[{]/.test(text) ? (parseJson(text) ?? text) : text;
  return [value]
    .flat()
    .filter((one) => one !== "" && one !== null)
    .map((one) => read(one, line));
}
