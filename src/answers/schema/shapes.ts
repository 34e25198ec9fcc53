/** Reads a checked schema as a list of plain alternatives, with its references and combinations worked out. */

import type { JsonSchema } from "../../runtime/prompt.js";
import { canonical, isObject, type JsonObject, memberOf } from "../../support/json-value.js";
import { KINDS, resolveRef } from "./check.js";

export type Subschema = JsonSchema | boolean;

/** Schemas that all apply to one value. Their `$ref`, `allOf`, `anyOf` and `oneOf` are accounted for. */
export type Shape = readonly JsonSchema[];

export type ShapeKind = (typeof KINDS)[number];

export const MAX_STEPS = 2000;

/** Undefined when there are too many to list: each union in an `allOf` multiplies them. */
export function shapesOf(root: JsonSchema, schemas: readonly Subschema[]): Shape[] | undefined {
  let steps = 0;
  const narrow = (shapes: Shape[], schema: Subschema): Shape[] => {
    steps += shapes.length;
    if (schema === false || steps > MAX_STEPS) return [];
    if (schema === true || shapes.length === 0) return shapes;
    const parts = [resolveRef(root, schema.$ref) ?? true, ...((schema.allOf ?? []) as Subschema[])];
    let narrowed = parts.reduce(
      narrow,
      shapes.map((shape): Shape => (shape.includes(schema) ? shape : [...shape, schema])),
    );
    for (const union of [schema.anyOf, schema.oneOf] as (Subschema[] | undefined)[]) {
      const before = narrowed;
      if (union) narrowed = union.flatMap((option) => narrow(before, option));
    }
    return narrowed;
  };
  const shapes = schemas.reduce(narrow, [[]]);
  return steps > MAX_STEPS ? undefined : shapes;
}

export function valuesOf<Value>(shape: Shape, keyword: string): Value[] {
  return shape.flatMap((schema) => (schema[keyword] === undefined ? [] : [schema[keyword] as Value]));
}

/** The tightest of a pair of limits, such as `minLength` and `maxLength`. */
export function limitsOf(shape: Shape, of: "Length" | "Items" | "Properties"): { min: number; max: number } {
  return {
    min: Math.max(0, ...valuesOf<number>(shape, `min${of}`)),
    max: Math.min(...valuesOf<number>(shape, `max${of}`)),
  };
}

/** `integer` is listed only where other numbers are not allowed. */
export function kindsOf(shape: Shape): ShapeKind[] {
  const lists = valuesOf<ShapeKind | ShapeKind[]>(shape, "type").map((type) => [type].flat());
  const kinds = KINDS.filter((kind) =>
    lists.every((list) => list.includes(kind) || (kind === "integer" && list.includes("number"))),
  );
  return kinds.filter((kind) => kind !== "integer" || !kinds.includes("number"));
}

function isOfKind(value: unknown, kind: ShapeKind): boolean {
  if (kind === "integer") return Number.isInteger(value);
  return kind === (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
}

/** The only values that `const` and `enum` leave. Undefined where there is neither. */
export function listedValues(shape: Shape): unknown[] | undefined {
  const [first, ...others] = [...valuesOf(shape, "const").map((one) => [one]), ...valuesOf<unknown[]>(shape, "enum")];
  if (!first) return undefined;
  const sets = others.map((list) => new Set(list.map(canonical)));
  const kinds = kindsOf(shape);
  return first.filter(
    (value) => kinds.some((kind) => isOfKind(value, kind)) && sets.every((set) => set.has(canonical(value))),
  );
}

export const requiredNames = (shape: Shape): Set<string> => new Set(valuesOf<string[]>(shape, "required").flat());

/** In the order in which they are declared. */
export function propertyNames(shape: Shape): string[] {
  return [...new Set([...valuesOf<JsonObject>(shape, "properties").flatMap(Object.keys), ...requiredNames(shape)])];
}

/** Whether an object declares no properties, or speaks of others too. */
export function isOpen(shape: Shape): boolean {
  const has = (keyword: string): boolean => valuesOf(shape, keyword).length > 0;
  return !has("properties") || has("additionalProperties") || has("patternProperties");
}

/** Without a name, for any property that is not declared. Patterns of names are left to the validator. */
export function propertySchemas(shape: Shape, name?: string): Subschema[] {
  return shape.flatMap<Subschema>(({ properties, patternProperties, additionalProperties }) => {
    const declared = name !== undefined && isObject(properties) ? memberOf(properties, name) : undefined;
    return (declared ?? (patternProperties ? undefined : additionalProperties) ?? []) as Subschema | [];
  });
}

/** Before draft 2020-12, a tuple was written as a list of `items`. */
function tupleOf({ prefixItems, items }: JsonSchema): Subschema[] {
  return (prefixItems ?? (Array.isArray(items) ? items : [])) as Subschema[];
}

export const tupleLength = (shape: Shape): number => Math.max(0, ...shape.map((schema) => tupleOf(schema).length));

export function itemSchemas(shape: Shape, index: number): Subschema[] {
  return shape.flatMap<Subschema>((schema) => {
    const rest = Array.isArray(schema.items) ? schema.additionalItems : schema.items;
    return (tupleOf(schema)[index] ?? rest ?? []) as Subschema | [];
  });
}
