/** `thinkfold.json` gives names to models, each with its server, sampling, prices and group. */

import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import * as z from "zod/mini";
import { prices } from "../eval/store/records.js";
import { SERVER_OPTIONS, type ServerOptions } from "../models/remote/options.js";
import { checkOptions, type OptionTable } from "../options/row.js";
import { TEXT } from "../options/rules.js";
import { DEFAULT_MODEL } from "../session/defaults.js";
import { bareNames, type ModelNames } from "../session/named-model.js";
import { checkHasServer } from "../session/options/conflicts.js";
import { SAMPLING_ROWS, SERVER_ROWS } from "../session/options/model-rows.js";
import { InputError } from "../support/errors.js";
import { omit, pick } from "../support/pick.js";
import { asFlag } from "../support/suggest.js";
import { readSmallJson } from "../tables/small-file.js";

const DEFAULT_FILE = "thinkfold.json";
const MAX_BYTES = 10_000_000;

const optional = (rows: OptionTable): Record<string, z.ZodMiniType> =>
  Object.fromEntries(Object.entries(rows).map(([name, { rule }]) => [name, z.optional(z.custom(rule.accepts))]));

const fields = {
  // A key belongs in the environment: this file is often committed.
  ...optional({ ...omit(SERVER_ROWS, ["apiKey"]), group: { rule: TEXT } }),
  sampling: z.optional(z.strictObject(optional(SAMPLING_ROWS))),
  prices: z.optional(prices),
};
const config = z.strictObject({
  models: z.optional(z.record(z.string(), z.strictObject({ model: z.string(), ...fields }))),
});

/** How a server is treated, not which server it is: these flags reach a model that has a URL of its own. */
const TUNING = ["lensModel", "maxRequests", "retries", "timeout", "idleTimeout"] as const;

/** `server` holds the command's flags. A name that is not in the file stands for itself. */
export async function readConfig(
  given: string | undefined,
  server: ServerOptions & { encoding?: string | undefined } = {},
): Promise<ModelNames> {
  checkOptions(SERVER_ROWS, pick(server, SERVER_OPTIONS), asFlag);
  const path = given ?? DEFAULT_FILE;
  const value = given === undefined && !existsSync(path) ? {} : readSmallJson(path, MAX_BYTES, server.encoding);
  const parsed = config.safeParse(value);
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    const unknown = issue?.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [];
    const field = [...(issue?.path ?? []), ...unknown].join(".") || "its content";
    const fix =
      'Write { "models": { "NAME": { "model", "baseUrl", "apiKeyEnv", "dialect", "sampling", "prices", "group" } } }.';
    throw new InputError(
      "bad-file",
      `${path}: ${field} is ${unknown.length > 0 ? "not a setting" : "missing or wrong"}. ${fix}`,
    );
  }
  const named = new Map(Object.entries(parsed.data.models ?? {}));
  for (const [name, entry] of named)
    checkHasServer(entry as ServerOptions, (field) => `${path}: models.${name}.${field}`);
  const bare = bareNames(server);
  const fromHere = (model: string): string => (/^\.\.?[/\\]/.test(model) ? resolve(dirname(path), model) : model);
  return (name) => {
    const entry = named.get(name) as Omit<ReturnType<ModelNames>, "name"> | undefined;
    if (!entry) return bare(name);
    if (entry.baseUrl === undefined) return { ...entry, ...bare(fromHere(entry.model)), name };
    const lensModel = entry.lensModel && fromHere(entry.lensModel);
    return { ...entry, lensModel, ...pick(server, TUNING), name };
  };
}

/** The model that `--model` names, or without it the server's only model or the default one. */
export function chosenModel(names: ModelNames, name: string | undefined, flags: ServerOptions): ReturnType<ModelNames> {
  const named = names(name ?? (flags.baseUrl === undefined ? DEFAULT_MODEL : ""));
  if (named.baseUrl !== undefined) return named;
  // llama-server calls its model by the file's name, which must not start an engine here.
  if (flags.baseUrl !== undefined && named.model === name) return { ...named, ...pick(flags, SERVER_OPTIONS) };
  checkHasServer(flags, asFlag);
  return named;
}

/** Stored marks are kept under an embedded judge's own name, whatever the file calls it. */
export function withNamedJudge(scorer: string | undefined, names: ModelNames): string | undefined {
  return scorer?.replace(/^(judge:)(.+)$/i, (typed, prefix: string, name: string) => {
    const { model, baseUrl } = names(name.trim());
    return baseUrl === undefined ? prefix + model : typed;
  });
}
