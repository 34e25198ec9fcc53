/** Some flags name a file or a configured model, where the library takes the thing itself. */

import type { EvaluateOptions } from "../eval/option-rows.js";
import { SERVER_OPTIONS, type ServerOptions } from "../models/remote/options.js";
import type { OptionTable, OptionValuesOf } from "../options/row.js";
import type { JsonSchema } from "../runtime/prompt.js";
import type { ModelNames, NamedModel } from "../session/named-model.js";
import type { AnyOptions } from "../session/options/table.js";
import { checkPrompts, type Prompts } from "../strategies/correction/wording.js";
import { badOption } from "../support/errors.js";
import { isObject } from "../support/json-value.js";
import { omit } from "../support/pick.js";
import { quote } from "../support/suggest.js";
import { readSmallJson } from "../tables/small-file.js";
import { readConfig } from "./config.js";
import type { COMMON_ROWS } from "./flags.js";
import { readFieldRules, readSchemaFile } from "./schema-file.js";

const MAX_PROMPTS_BYTES = 2 ** 21;

type Naming = "schema" | "fields" | "prompts" | "critic";

/** What the flags of these rows hold. */
export type FlagsOf<Rows extends OptionTable> = Omit<OptionValuesOf<Rows>, Naming> &
  OptionValuesOf<typeof COMMON_ROWS> & { [Name in Naming & keyof Rows]?: string };

type ReadFlags = Partial<Record<Naming | "config", string>> &
  ServerOptions &
  Pick<EvaluateOptions, "encoding" | "prices" | "maxCost" | "maxQuestionCost">;

export interface Named extends Pick<AnyOptions, "fields" | "prompts"> {
  schema: JsonSchema | undefined;
  critic: NamedModel | undefined;
}

function readPrompts(path: string, encoding: string | undefined): Prompts {
  const prompts = readSmallJson(path, MAX_PROMPTS_BYTES, encoding);
  if (isObject(prompts)) return checkPrompts(prompts);
  throw badOption("prompts", `The prompts file ${path} must hold an object, such as { "critique": "…" }.`);
}

/** Another model's prices in the file say nothing of what the critic costs, so they cannot hold it to a cap. */
function readCritic(name: string, { prices, maxCost, maxQuestionCost }: ReadFlags, names: ModelNames): NamedModel {
  if (name.trim() === "") throw badOption("critic", "--critic needs a model's name.");
  const critic = names(name);
  if ((maxCost ?? maxQuestionCost) === undefined || (critic.prices ?? prices)) return critic;
  const fix = "Give it prices in thinkfold.json, or give --prices.";
  throw badOption("critic", `A cap on cost needs to know what the critic ${quote(name)} costs. ${fix}`);
}

/**
 * The flags as the library's options, and the names of `thinkfold.json`. A server's flags are left out, since each named
 * model carries its own.
 */
export async function readFlags<Flags extends ReadFlags & { json?: boolean | undefined }>(
  flags: Flags,
): Promise<{ options: Omit<Flags, Naming | "config" | "json" | keyof ServerOptions> & Named; names: ModelNames }> {
  const { schema, fields, prompts, critic, encoding } = flags;
  const names = await readConfig(flags.config, flags);
  const named: Named = {
    schema: schema === undefined ? undefined : await readSchemaFile(schema, encoding),
    fields: fields === undefined ? undefined : await readFieldRules(fields, encoding),
    prompts: prompts === undefined ? undefined : readPrompts(prompts, encoding),
    critic: critic === undefined ? undefined : readCritic(critic, flags, names),
  };
  const rest = omit(flags, ["schema", "fields", "prompts", "critic", "config", "json", ...SERVER_OPTIONS]);
  return { options: { ...rest, ...named }, names };
}
