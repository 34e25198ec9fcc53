import { checkJsonSchema, MAX_SCHEMA_CHARACTERS } from "../answers/schema/check.js";
import type { FieldRules } from "../answers/schema/field-rules.js";
import type { JsonSchema } from "../runtime/prompt.js";
import { InputError, messageOf } from "../support/errors.js";
import { isObject } from "../support/json-value.js";
import { readJsonFile } from "./json-file.js";

/** Indentation does not count against a schema's limit, so its file may be larger. */
const MAX_BYTES = 10 * MAX_SCHEMA_CHARACTERS;

export async function readSchemaFile(path: string, encoding?: string): Promise<JsonSchema> {
  const subject = `The schema in ${path}`;
  const schema = await readJsonFile(path, subject, MAX_BYTES, "Give --schema the path of a JSON Schema file", encoding);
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
    const fix = `Give --fields a file's path, or JSON such as '{"note": "ignore"}'`;
    return (await readJsonFile(given, `The file ${given}`, MAX_BYTES, fix, encoding)) as FieldRules;
  }
  try {
    return JSON.parse(given);
  } catch (error) {
    throw new InputError("bad-option", `--fields is not JSON (${messageOf(error)}). Put it in single quotes.`);
  }
}
