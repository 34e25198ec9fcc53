import { isObject } from "../answers/json-value.js";
import { checkJsonSchema, MOST_SCHEMA_CHARACTERS } from "../answers/schema/check.js";
import { InputError } from "../core/errors.js";
import type { JsonSchema } from "../core/prompt.js";
import { readJsonFile } from "./json-file.js";

/** Indentation does not count against a schema's limit, so its file may be larger. */
const MOST_BYTES = 10 * MOST_SCHEMA_CHARACTERS;

export async function readSchemaFile(path: string, encoding?: string): Promise<JsonSchema> {
  const subject = `The schema in ${path}`;
  const schema = await readJsonFile(
    path,
    subject,
    MOST_BYTES,
    "Give --schema the path of a JSON Schema file",
    encoding,
  );
  // As a schema this would allow anything.
  if (isObject(schema) && (isObject(schema.schema) || isObject(schema.json_schema))) {
    throw new InputError(
      "bad-option",
      `${subject} is wrapped as for an API request. Save only what is under "schema".`,
    );
  }
  return checkJsonSchema(schema, subject);
}
