/** Checks a JSON Schema once, so that the validator and the grammar can trust its shape. */

import type { JsonSchema } from "../../runtime/prompt.js";
import { InputError } from "../../support/errors.js";
import { isManageable, isObject, MAX_DEPTH, memberOf } from "../../support/json-value.js";
import { quote } from "../../support/suggest.js";

export const MAX_SCHEMA_CHARACTERS = 200_000;

export const KINDS = ["object", "array", "string", "number", "integer", "boolean", "null"] as const;
/** Keywords whose schemas apply to the same value, and those whose schemas apply to a part of it. */
const IN_PLACE = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"];
const ON_PARTS = ["items", "prefixItems", "additionalItems", "contains", "additionalProperties", "propertyNames"];
const BY_NAME = ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];

const isSchema = (value: unknown): boolean => isObject(value) || typeof value === "boolean";
const listOf =
  (test: (item: unknown) => boolean) =>
  (value: unknown): boolean =>
    Array.isArray(value) && value.every(test);

function isPattern(value: unknown): boolean {
  try {
    return typeof value === "string" && Boolean(new RegExp(value, "u"));
  } catch {
    return false;
  }
}

/** Other languages allow `\-`, `\@` and `[\w-.]`, which JavaScript's Unicode mode refuses. */
function repairPattern(pattern: string): string {
  const hex = (character: string): string => `\\x${character.charCodeAt(0).toString(16)}`;
  return pattern.replace(/\\(?:([wds])-|([ !"#%&',\-:;<=>@_`~])|.)/gs, (whole, set?: string, mark?: string) =>
    set ? `\\${set}${hex("-")}` : mark ? hex(mark) : whole,
  );
}

const isCount = (value: unknown): boolean => Number.isInteger(value) && Number(value) >= 0;

const KEYWORD_CHECKS: [keywords: string[], test: (value: unknown) => boolean, wanted: string][] = [
  [
    ["type"],
    (value) => [value].flat().every((type) => KINDS.some((kind) => kind === type)),
    `one of ${KINDS.join(", ")}`,
  ],
  [["enum"], Array.isArray, "an array"],
  [["required"], listOf((name) => typeof name === "string"), "an array of names"],
  [["allOf", "anyOf", "oneOf", "prefixItems"], listOf(isSchema), "an array of schemas"],
  [["items"], (value) => [value].flat().every(isSchema), "a schema"],
  [["not", "if", "then", "else", "contains"], isSchema, "a schema"],
  [["additionalItems", "additionalProperties", "propertyNames"], isSchema, "a schema"],
  [BY_NAME, (value) => isObject(value) && Object.values(value).every(isSchema), "an object of schemas"],
  [["patternProperties"], (value) => Object.keys(value as object).every(isPattern), "keyed by regular expressions"],
  [["pattern"], isPattern, "a regular expression"],
  [["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"], Number.isFinite, "a number"],
  [["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"], isCount, "a whole number"],
  [["$dynamicRef", "$recursiveRef"], () => false, "replaced by $ref"],
];

const KEYWORDS = new Set([
  ...KEYWORD_CHECKS.flatMap(([keywords]) => keywords),
  "$ref",
  "const",
  "format",
  "uniqueItems",
]);

/** Whether it is one of the usual keywords that narrow what fits. */
export const isKeyword = (name: string): boolean => KEYWORDS.has(name);

/** Undefined unless `ref` is a JSON pointer to a schema within `root`. */
export function resolveRef(root: JsonSchema, ref: unknown): JsonSchema | boolean | undefined {
  if (typeof ref !== "string" || !/^#(\/|$)/.test(ref)) return undefined;
  let node: unknown = root;
  try {
    for (const step of decodeURIComponent(ref).split("/").slice(1)) {
      node = memberOf(node as JsonSchema, step.replaceAll("~1", "/").replaceAll("~0", "~"));
    }
  } catch {
    return undefined;
  }
  return isSchema(node) ? (node as JsonSchema | boolean) : undefined;
}

/** Drops what would move the base of a `$ref`, and spells OpenAPI's `nullable` in JSON Schema. */
function normalise(node: JsonSchema): void {
  for (const keyword of ["$schema", "$id", "id"]) delete node[keyword];
  if (node.nullable !== true) return;
  delete node.nullable;
  if (node.type !== undefined) node.type = [...new Set([node.type, "null"].flat())];
  if (Array.isArray(node.enum) && !node.enum.includes(null)) node.enum.push(null);
}

/** Gives a copy. `subject` opens a message, as in "The schema". */
export function checkJsonSchema(schema: unknown, subject: string): JsonSchema {
  const bad = (problem: string): InputError => new InputError("bad-option", `${subject} ${problem}.`);
  if (!isObject(schema)) throw bad('must be a JSON Schema, such as {"type": "object"}');
  const root = copyOf(schema, bad);
  const heights = new Map<JsonSchema, number>();
  const waiting = [root];

  /** How many schemas, one within another, apply to one value. A loop of them would never end. */
  const visit = (node: JsonSchema, depth: number): number => {
    const known = heights.get(node);
    if (depth + (known ?? 0) > MAX_DEPTH) throw bad("refers to itself without end. Put that $ref in a property");
    if (known !== undefined) return known;
    if (typeof node.pattern === "string" && !isPattern(node.pattern)) node.pattern = repairPattern(node.pattern);
    for (const [keywords, test, wanted] of KEYWORD_CHECKS) {
      const wrong = keywords.find((keyword) => node[keyword] !== undefined && !test(node[keyword]));
      if (wrong) throw bad(`has a wrong ${quote(wrong)}. It must be ${wanted}`);
    }
    const target = resolveRef(root, node.$ref);
    if (node.$ref !== undefined && target === undefined) {
      throw bad(`refers to ${quote(String(node.$ref))}, which is not in it. Nothing is fetched: put it under $defs`);
    }
    normalise(node);
    const inPlace = [target, ...IN_PLACE.flatMap((keyword) => node[keyword])].filter(isObject);
    const height = inPlace.reduce((most, inner) => Math.max(most, 1 + visit(inner, depth + 1)), 0);
    heights.set(node, height);
    const named = BY_NAME.flatMap((keyword) => Object.values(node[keyword] ?? {}));
    for (const part of [...named, ...ON_PARTS.flatMap((keyword) => node[keyword])]) {
      if (isObject(part)) waiting.push(part);
    }
    return height;
  };
  for (const node of waiting) visit(node, 0);
  return root;
}

function copyOf(schema: JsonSchema, bad: (problem: string) => InputError): JsonSchema {
  let text: string;
  try {
    text = JSON.stringify(schema);
  } catch {
    throw bad("holds itself, or something else that is not JSON. Use $ref for recursion");
  }
  if (text.length > MAX_SCHEMA_CHARACTERS) throw bad(`is over ${MAX_SCHEMA_CHARACTERS} characters. Shorten it`);
  const copy: JsonSchema = JSON.parse(text);
  if (!isManageable(copy)) throw bad(`is nested more than ${MAX_DEPTH} deep. Flatten it`);
  return copy;
}
