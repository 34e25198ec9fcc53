import * as z from "zod/mini";
import type { JsonSchema } from "../../runtime/prompt.js";
import { InputError, messageOf } from "../../support/errors.js";
import { isManageable } from "../../support/json-value.js";
import { checkJsonSchema, isKeyword } from "./check.js";
import { faultFrom } from "./fault.js";
import type { Schema, StandardSchema } from "./types.js";
import { type Check, validatorFor } from "./validator.js";

/** A schema of any kind, as the rest of the code needs it. */
export interface AnswerSchema extends Check {
  /** Describes what the model must write. */
  json: JsonSchema;
  /** Its output leaves out the properties that an object does not declare, unless that object allows others. */
  strips?: boolean;
  fits(value: unknown): boolean;
  /** A value that fits, after the schema's own defaults and transforms. */
  output(value: unknown): unknown;
}

/** As Standard Schema has it. */
interface StandardIssue {
  message: string;
  path?: readonly (PropertyKey | { key: PropertyKey })[] | undefined;
}

const SUBJECT = "The schema";
const bad = (problem: string): InputError => new InputError("bad-option", `${SUBJECT} ${problem}.`);

function describe(schema: StandardSchema): unknown {
  const { jsonSchema, vendor } = schema["~standard"];
  // zod/mini leaves the converter off its schemas.
  if (!jsonSchema && !("_zod" in schema)) {
    throw bad(`is from ${vendor}, and cannot describe itself in JSON Schema. Use zod 4, or pass a JSON Schema`);
  }
  try {
    return jsonSchema?.input({ target: "draft-2020-12" }) ?? z.toJSONSchema(schema as z.ZodMiniType, { io: "input" });
  } catch (error) {
    throw bad(`has a part that JSON cannot hold (${messageOf(error)}). Take a string there, and transform it`);
  }
}

function readStandard(schema: StandardSchema): AnswerSchema {
  const validate = (value: unknown): { value?: unknown; issues?: readonly StandardIssue[] } => {
    // A transform may change what it is given.
    const outcome = schema["~standard"].validate(structuredClone(value));
    if (!(outcome instanceof Promise)) return outcome as object;
    outcome.catch(() => {});
    throw bad("has a check that is asynchronous, or that threw. Make it return true or false at once");
  };
  return {
    json: checkJsonSchema(describe(schema), SUBJECT),
    strips: schema["~standard"].vendor === "zod",
    fits: (value) => isManageable(value) && validate(value).issues === undefined,
    faultOf(value) {
      const issues = validate(value).issues?.map(({ message, path = [] }) => {
        const keys = path.map((step) => (typeof step === "object" ? step.key : step));
        return { message, steps: keys.map((key) => (typeof key === "number" ? key : String(key))) };
      });
      return issues && faultFrom(issues);
    },
    output: (value) => validate(value).value,
  };
}

export function readSchema(schema: Schema): AnswerSchema {
  if (typeof (schema as Partial<StandardSchema>)["~standard"]?.validate === "function") {
    return readStandard(schema as StandardSchema);
  }
  const json = checkJsonSchema(schema, SUBJECT);
  const names = Object.keys(json);
  // An example of a value, or an object of zod fields, would pass for a schema that anything fits.
  if (names.length > 0 && !names.some(isKeyword)) {
    throw bad('has no "type", so any value would fit. Write {"type": "object", "properties": ...} or z.object(...)');
  }
  const check = validatorFor(json, SUBJECT);
  const fits = (value: unknown): boolean => isManageable(value) && check.faultOf(value) === undefined;
  return { ...check, json, fits, output: (value) => value };
}
