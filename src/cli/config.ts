/** `thinkfold.json` gives names to models, each with its sampling, prices and group. */
import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import * as z from "zod/mini";
import { InputError, messageOf } from "../core/errors.js";
import { modelFields, type NamedModel } from "../eval/options.js";
import { errorCode, unreadable } from "../models/local/files/cache/disk.js";

const USUAL_FILE = "thinkfold.json";

const config = z.strictObject({
  models: z.optional(z.record(z.string(), z.strictObject({ model: z.string(), ...modelFields }))),
});

/** Gives the model that a name stands for; any other name stands for itself. */
export type ModelNames = (name: string) => NamedModel & { model: string };

export async function readConfig(given: string | undefined): Promise<ModelNames> {
  const path = given ?? USUAL_FILE;
  const text = await readFile(path, "utf8").catch((cause: unknown) => {
    if (given === undefined && errorCode(cause) === "ENOENT") return "{}";
    throw unreadable(path, cause);
  });
  let value: unknown;
  try {
    value = JSON.parse(text.replace(/^\uFEFF/, ""));
  } catch (error) {
    throw new InputError("bad-file", `${path} is not valid JSON (${messageOf(error)}). Mend it.`);
  }
  const parsed = config.safeParse(value);
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    const unknown = issue?.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [];
    const field = [...(issue?.path ?? []), ...unknown].join(".") || "its content";
    const fix = 'Write { "models": { "NAME": { "model", "sampling", "prices", "group" } } }.';
    throw new InputError(
      "bad-file",
      `${path}: ${field} is ${unknown.length > 0 ? "not a setting" : "missing or wrong"}. ${fix}`,
    );
  }
  const named = new Map(Object.entries(parsed.data.models ?? {}));
  return (name) => {
    const entry = named.get(name);
    if (!entry) return { name, model: name };
    const model = /^\.\.?[/\\]/.test(entry.model) ? resolve(dirname(path), entry.model) : entry.model;
    return { ...entry, name, model };
  };
}
