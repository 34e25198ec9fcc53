import { readFile } from "node:fs/promises";
import type { z } from "zod";
import { InputError } from "../../../support/errors.js";
import { unreadable } from "../../../support/file-errors.js";
import { parseJson } from "../../../support/json-value.js";
import { quote } from "../../../support/suggest.js";
import type { ModelFiles } from "./types.js";

/** Several times the largest tokenizer.json in use. */
const LARGEST_TEXT_BYTES = 200e6;

export function damaged(source: ModelFiles, path: string, problem: string): InputError {
  return new InputError("bad-model", `${path} of ${source.label} ${problem}. Get a good copy, or use a GGUF.`);
}

/** The text of one of a model's small files, or undefined when it has no such file. */
export async function readText(source: ModelFiles, path: string): Promise<string | undefined> {
  const bytes = source.files.get(path);
  if (bytes === undefined) return undefined;
  if (bytes > LARGEST_TEXT_BYTES) throw damaged(source, path, "is far too large");
  await source.fetch([path]);
  const text = await readFile(source.locate(path), "utf8").catch((error: unknown) => {
    throw unreadable(source.locate(path), error);
  });
  return text.replace(/^\uFEFF/, "");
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
  const text = await readText(source, path);
  return text === undefined ? undefined : checkJson(source, path, parseJson(text), schema);
}
