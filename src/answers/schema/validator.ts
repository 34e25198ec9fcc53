import { createRequire } from "node:module";
import type { Validator } from "@cfworker/json-schema";
import { InputError, messageOf } from "../../core/errors.js";
import type { JsonSchema } from "../../core/prompt.js";
import { inTime } from "./in-time.js";

const MOST_SECONDS = 1;

/** For a schema that `checkJsonSchema` gave. */
export function validatorFor(schema: JsonSchema, subject: string): (value: unknown) => boolean {
  const unusable = (cause: unknown): InputError =>
    new InputError("bad-option", `${subject} cannot be checked (${messageOf(cause).slice(0, 200)}). Simplify it.`);
  // Required, not imported: a plan is made without waiting, and most plans need no validator.
  const library: { Validator: typeof Validator } = createRequire(import.meta.url)("@cfworker/json-schema");
  // Patterns and references can take exponential time, and the schema may come from a server's client.
  const mayBeSlow = /"(pattern|patternProperties|format|\$ref)":/.test(JSON.stringify(schema));
  let validator: Validator;
  try {
    validator = new library.Validator(schema, "2020-12");
  } catch (error) {
    throw unusable(error);
  }
  return (value) => {
    const work = (): boolean => validator.validate(value).valid;
    try {
      return mayBeSlow ? inTime(MOST_SECONDS, work) : work();
    } catch (error) {
      // The validator cannot name a key that holds half a surrogate pair.
      if (error instanceof URIError) return false;
      throw unusable(error);
    }
  };
}
