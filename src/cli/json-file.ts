import { existsSync } from "node:fs";
import { InputError } from "../support/errors.js";
import { readSmallJson } from "../tables/small-file.js";

/** A JSON file that a flag names. `subject` and `fix` word the error for a wrong path. */
export function readJsonFile(path: string, subject: string, maxBytes: number, fix: string, encoding?: string): unknown {
  if (!existsSync(path)) throw new InputError("bad-option", `${subject} does not exist. ${fix}.`);
  return readSmallJson(path, maxBytes, encoding);
}
