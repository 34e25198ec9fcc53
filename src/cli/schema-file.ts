import { createReadStream } from "node:fs";
import { isObject } from "../answers/json-value.js";
import { checkJsonSchema, MOST_SCHEMA_CHARACTERS } from "../answers/schema/check.js";
import { InputError, messageOf } from "../core/errors.js";
import type { JsonSchema } from "../core/prompt.js";

/** Indentation does not count against a schema's limit, so its file may be larger. */
const MOST_BYTES = 10 * MOST_SCHEMA_CHARACTERS;

export async function readSchemaFile(path: string): Promise<JsonSchema> {
  const subject = `The schema in ${path}`;
  const bad = (problem: string): InputError => new InputError("bad-option", `${subject} ${problem}.`);
  const chunks: Buffer[] = [];
  try {
    for await (const chunk of createReadStream(path, { end: MOST_BYTES })) chunks.push(chunk);
  } catch (error) {
    throw bad(`cannot be read (${messageOf(error)}). Give --schema the path of a JSON Schema file`);
  }
  const bytes = Buffer.concat(chunks);
  if (bytes.length > MOST_BYTES) throw bad(`is over ${MOST_BYTES} bytes. Shorten it`);
  let schema: unknown;
  try {
    const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] ?? "utf-8";
    schema = JSON.parse(new TextDecoder(encoding, { fatal: true }).decode(bytes));
  } catch (error) {
    throw bad(`is not JSON (${messageOf(error)}). Save it as JSON in UTF-8`);
  }
  // As a schema this would allow anything.
  if (isObject(schema) && (isObject(schema.schema) || isObject(schema.json_schema))) {
    throw bad('is wrapped as for an API request. Save only what is under "schema"');
  }
  return checkJsonSchema(schema, subject);
}
