/** The flags for correction, as the library takes them. */

import type { EvaluateOptions } from "../eval/options.js";
import type { ModelNames, NamedModel } from "../session/named-model.js";
import type { CorrectionOptions } from "../session/options.js";
import { checkPrompts } from "../strategies/correction/wording.js";
import { InputError } from "../support/errors.js";
import { isObject } from "../support/json-value.js";
import { quote } from "../support/suggest.js";
import { readJsonFile } from "./json-file.js";

export interface AidFlags {
  critic?: string;
  /** A file's path. */
  prompts?: string;
  corpus?: string[];
  search?: string;
  allowUnsandboxed?: boolean;
  encoding?: string;
}

const MAX_BYTES = 2 ** 21;

async function readPrompts(path: string, encoding: string | undefined): Promise<CorrectionOptions["prompts"]> {
  const subject = `The prompts file ${path}`;
  const prompts = await readJsonFile(path, subject, MAX_BYTES, "Give --prompts the path of a JSON file", encoding);
  if (isObject(prompts)) return checkPrompts(prompts);
  throw new InputError("bad-option", `${subject} must hold an object, such as { "critique": "…" }.`);
}

type Caps = Pick<EvaluateOptions, "prices" | "maxCost" | "maxQuestionCost">;

/** Another model's prices in the file say nothing of what the critic costs, so they cannot hold it to a cap. */
function readCritic(name: string, { prices, maxCost, maxQuestionCost }: Caps, names: ModelNames): NamedModel {
  if (name.trim() === "") throw new InputError("bad-option", "--critic needs a model's name.");
  const critic = names(name);
  if ((maxCost ?? maxQuestionCost) === undefined || (critic.prices ?? prices)) return critic;
  const fix = "Give it prices in thinkfold.json, or give --prices.";
  throw new InputError("bad-option", `A cap on cost needs to know what the critic ${quote(name)} costs. ${fix}`);
}

export async function readAids(
  flags: AidFlags & Caps,
  names: ModelNames,
): Promise<{ critic: NamedModel | undefined; prompts: CorrectionOptions["prompts"] }> {
  const { critic, prompts } = flags;
  return {
    critic: critic === undefined ? undefined : readCritic(critic, flags, names),
    prompts: prompts === undefined ? undefined : await readPrompts(prompts, flags.encoding),
  };
}
