/**
 * The part of JSON Schema that hosted decoders take: every object is closed, and nothing is bounded. A bound moves to
 * the description, where the model still reads it. Replies are checked against the original in any case.
 */
import type { JsonSchema } from "../../../runtime/prompt.js";
import { isObject } from "../../../support/json-value.js";
import { fieldsOf, listOf } from "../fields.js";

const KEPT = ["type", "title", "enum", "const", "required", "$ref"];
const MAPS = ["properties", "$defs", "definitions"];
const DROPPED = ["$schema", "$id", "$comment", "description", "additionalProperties"];
const FORMATS: unknown[] = ["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];
/** These describe values that closing would rule out. */
const UNCLOSABLE = ["allOf", "patternProperties", "prefixItems", "if", "dependentSchemas", "dependencies"];

const hasType = ({ type }: JsonSchema, name: string): boolean => [type].flat().includes(name);

function isClosable(schema: unknown): schema is JsonSchema {
  if (!isObject(schema) || UNCLOSABLE.some((keyword) => keyword in schema)) return false;
  const { properties, additionalProperties, required, anyOf, oneOf } = schema;
  if (anyOf ?? oneOf) return properties === undefined && !(anyOf && oneOf);
  if (!hasType(schema, "object")) return ["type", "enum", "const", "$ref"].some((keyword) => keyword in schema);
  const names = Object.keys(fieldsOf(properties));
  const isListed = additionalProperties === undefined ? names.length > 0 : additionalProperties === false;
  return isListed && listOf(required).every((name) => names.includes(name as string));
}

export interface ClosedSchema {
  schema: JsonSchema;
  /** It also meets OpenAI's strict rules: its root is an object, and every property is required. */
  isStrict: boolean;
}

/** Undefined where closing would forbid what the schema asks for, as for a map with any keys. */
export function closedSchemaOf(original: JsonSchema): ClosedSchema | undefined {
  let [isPossible, isStrict] = [true, original.type === "object"];
  const close = (schema: unknown): JsonSchema => {
    if (!isClosable(schema)) {
      isPossible = false;
      return {};
    }
    const closed: JsonSchema = {};
    const notes = typeof schema.description === "string" ? [schema.description] : [];
    for (const [keyword, value] of Object.entries(schema)) {
      if (KEPT.includes(keyword) || (keyword === "format" && FORMATS.includes(value))) closed[keyword] = value;
      else if (keyword === "items") closed.items = close(value);
      else if (keyword === "anyOf" || keyword === "oneOf") closed.anyOf = listOf(value).map(close);
      else if (MAPS.includes(keyword)) {
        closed[keyword] = Object.fromEntries(Object.entries(fieldsOf(value)).map(([name, one]) => [name, close(one)]));
      } else if (!DROPPED.includes(keyword)) notes.push(`(${keyword}: ${JSON.stringify(value)})`);
    }
    if (notes.length > 0) closed.description = notes.join(" ");
    isStrict &&= !hasType(schema, "array") || "items" in schema;
    if (!hasType(schema, "object") || closed.anyOf) return closed;
    isStrict &&= Object.keys(fieldsOf(schema.properties)).every((name) => listOf(schema.required).includes(name));
    return { properties: {}, ...closed, additionalProperties: false };
  };
  const schema = close(original);
  return isPossible ? { schema, isStrict } : undefined;
}
