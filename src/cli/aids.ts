/** The flags for correction, as the library takes them. */
import { isObject } from "../answers/json-value.js";
import { InputError } from "../core/errors.js";
import type { ModelNames, NamedModel } from "../solve/named-model.js";
import type { AidOptions } from "../solve/options.js";
import { checkPrompts } from "../strategies/correction/wording.js";
import { readJsonFile } from "./json-file.js";

export interface AidFlags {
  critic?: string;
  /** A file's path. */
  prompts?: string;
  corpus?: string[];
  search?: string;
  allowUnsandboxed?: boolean;
}

const MOST_BYTES = 2 ** 21;

async function readPrompts(path: string): Promise<AidOptions["prompts"]> {
  const subject = `The prompts file ${path}`;
  const prompts = await readJsonFile(path, subject, MOST_BYTES, "Give --prompts the path of a JSON file");
  if (isObject(prompts)) return checkPrompts(prompts);
  throw new InputError("bad-option", `${subject} must hold an object, such as { "critique": "…" }.`);
}

export async function readAids(
  { critic, prompts }: AidFlags,
  names: ModelNames,
): Promise<{ critic: NamedModel | undefined; prompts: AidOptions["prompts"] }> {
  return {
    critic: critic === undefined ? undefined : names(critic),
    prompts: prompts === undefined ? undefined : await readPrompts(prompts),
  };
}
