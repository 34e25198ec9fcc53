import type { z } from "zod";
import { InputError } from "../../../support/errors.js";
import { quote } from "../../../support/suggest.js";
import { readSmallJson, readSmallText } from "../../../tables/small-file.js";
import type { ModelFiles } from "./types.js";

/** Several times the largest tokenizer.json in use. */
const MAX_BYTES = 200e6;

export function damaged(source: ModelFiles, path: string, problem: string): InputError {
  return new InputError("bad-model", `${path} of ${source.label} ${problem}. Get a good copy, or use a GGUF.`);
}

/** Downloads one of a model's small files if need be, and reads it. Undefined when the model has no such file. */
async function readWith<T>(
  read: (path: string, maxBytes: number) => T,
  source: ModelFiles,
  path: string,
): Promise<T | undefined> {
  const bytes = source.files.get(path);
  if (bytes === undefined) return undefined;
  if (bytes > MAX_BYTES) throw damaged(source, path, "is far too large");
  await source.fetch([path]);
  try {
    return read(source.locate(path), MAX_BYTES);
  } catch (error) {
    throw error instanceof InputError ? new InputError("bad-model", error.message, { cause: error }) : error;
  }
}

export function readText(source: ModelFiles, path: string): Promise<string | undefined> {
  return readWith(readSmallText, source, path);
}

export function checkJson<T>(source: ModelFiles, path: string, json: unknown, schema: z.ZodType<T>): T {
  if (json === undefined) throw damaged(source, path, "is not valid JSON");
  const result = schema.safeParse(json);
  if (result.success) return result.data;
  const field = result.error.issues[0]?.path.join(".");
  throw damaged(source, path, field ? `has a missing or wrong ${quote(field)}` : "is not a JSON object");
}

/** One of a model's JSON files, checked, or undefined when it has no such file. */
export async function readJson<T>(source: ModelFiles, path: string, schema: z.ZodType<T>): Promise<T | undefined> {
  const json = await readWith(readSmallJson, source, path);
  return json === undefined ? undefined : checkJson(source, path, json, schema);
}
