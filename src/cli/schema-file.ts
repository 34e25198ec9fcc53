import { existsSync } from "node:fs";
import { checkJsonSchema, MAX_SCHEMA_CHARACTERS } from "../answers/schema/check.js";
import type { FieldRules } from "../answers/schema/field-rules.js";
import type { JsonSchema } from "../runtime/prompt.js";
import { InputError, messageOf } from "../support/errors.js";
import { isObject } from "../support/json-value.js";
import { readSmallJson } from "../tables/small-file.js";

/** Indentation does not count against a schema's limit, so its file may be larger. */
const MAX_BYTES = 10 * MAX_SCHEMA_CHARACTERS;

export async function readSchemaFile(path: string, encoding?: string): Promise<JsonSchema> {
  const subject = `The schema in ${path}`;
  const schema = readSmallJson(path, MAX_BYTES, encoding);
  // As a schema this would allow anything.
  if (isObject(schema) && (isObject(schema.schema) || isObject(schema.json_schema))) {
    throw new InputError(
      "bad-option",
      `${subject} is wrapped as for an API request. Save only what is under "schema".`,
    );
  }
  return checkJsonSchema(schema, subject);
}

/** `--fields` is JSON itself, or the path of a file of it. The rules' shape is checked with the other options. */
export async function readFieldRules(given: string, encoding?: string): Promise<FieldRules> {
  if (!given.trimStart().startsWith("{")) {
    if (existsSync(given)) return readSmallJson(given, MAX_BYTES, encoding) as FieldRules;
    const fix = `Give --fields a file's path, or JSON such as '{"note": "ignore"}'.`;
    throw new InputError("bad-option", `There is no file ${given}. ${fix}`);
  }
  try {
    return JSON.parse(given);
  } catch (error) {
    throw new InputError("bad-option", `--fields is not JSON (${messageOf(error)}). Put it in single quotes.`);
  }
}
