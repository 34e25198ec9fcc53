import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { InputError, messageOf } from "../support/errors.js";
import { badFile, FileFault } from "../tables/bad-file.js";
import { decodeText } from "../tables/decode-text.js";

/**
 * The text of a file of settings. `--encoding` is given for the data, and JSON that is sound UTF-8 must not be
 * garbled by it.
 */
export function settingsText(path: string, bytes: Buffer, encoding: string | undefined): string {
  try {
    return decodeText(bytes, isUtf8(bytes) && !bytes.includes(0) ? undefined : encoding);
  } catch (error) {
    throw error instanceof FileFault ? badFile(path, error) : error;
  }
}

/** A small JSON file that a flag names. `subject` begins each message, and `fix` ends the one for a wrong path. */
export async function readJsonFile(
  path: string,
  subject: string,
  mostBytes: number,
  fix: string,
  encoding?: string,
): Promise<unknown> {
  const bad = (problem: string): InputError => new InputError("bad-option", `${subject} ${problem}.`);
  const chunks: Buffer[] = [];
  try {
    for await (const chunk of createReadStream(path, { end: mostBytes })) chunks.push(chunk);
  } catch (error) {
    throw bad(`cannot be read (${messageOf(error)}). ${fix}`);
  }
  const bytes = Buffer.concat(chunks);
  if (bytes.length > mostBytes) throw bad(`is over ${mostBytes} bytes. Shorten it`);
  const text = settingsText(path, bytes, encoding);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw bad(`is not JSON (${messageOf(error)}). Mend it`);
  }
}
