import { createReadStream } from "node:fs";
import { InputError, messageOf } from "../core/errors.js";

/** A small JSON file that a flag names. `subject` begins each message, and `fix` ends the one for a wrong path. */
export async function readJsonFile(path: string, subject: string, mostBytes: number, fix: string): Promise<unknown> {
  const bad = (problem: string): InputError => new InputError("bad-option", `${subject} ${problem}.`);
  const chunks: Buffer[] = [];
  try {
    for await (const chunk of createReadStream(path, { end: mostBytes })) chunks.push(chunk);
  } catch (error) {
    throw bad(`cannot be read (${messageOf(error)}). ${fix}`);
  }
  const bytes = Buffer.concat(chunks);
  if (bytes.length > mostBytes) throw bad(`is over ${mostBytes} bytes. Shorten it`);
  try {
    const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] ?? "utf-8";
    return JSON.parse(new TextDecoder(encoding, { fatal: true }).decode(bytes));
  } catch (error) {
    throw bad(`is not JSON (${messageOf(error)}). Save it as JSON in UTF-8`);
  }
}
