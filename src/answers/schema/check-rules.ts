/** Holds field rules to a schema, so that a slip in a path is not a rule that silently does nothing. */

import type { JsonSchema } from "../../runtime/prompt.js";
import { InputError } from "../../support/errors.js";
import { MAX_DEPTH } from "../../support/json-value.js";
import { nearest, quote } from "../../support/suggest.js";
import type { FieldRule, FieldRules } from "./field-rules.js";
import { type PathStep, pathStepsOf, pathTo } from "./paths.js";
import {
  isOpen,
  itemSchemas,
  kindsOf,
  propertyNames,
  propertySchemas,
  type Shape,
  type ShapeKind,
  type Subschema,
  shapesOf,
  tupleLength,
} from "./shapes.js";

const MAX_SHAPES = 200;
const MAX_RULES = 1000;

/** What a reply may hold: a value that fits `json`, or calls of these tools. */
export interface Structures {
  json?: JsonSchema | undefined;
  tools?: ReadonlyMap<string, () => JsonSchema> | undefined;
}

function schemasAt(shape: Shape, step: PathStep): Subschema[] | undefined {
  if (!kindsOf(shape).includes(typeof step === "string" ? "object" : "array")) return undefined;
  if (typeof step === "string") {
    return propertyNames(shape).includes(step) || isOpen(shape) ? propertySchemas(shape, step) : undefined;
  }
  // Only a tuple's places have numbers: the items of other lists are matched, wherever they stand.
  const length = tupleLength(shape);
  if (step !== null && step >= length) return undefined;
  return step === null && length > 0 ? undefined : itemSchemas(shape, step ?? 0);
}

function hintAt(shapes: readonly Shape[], parent: string, step: PathStep): string {
  if (shapes.some((shape) => kindsOf(shape).includes("array"))) {
    const isTuple = shapes.some((shape) => tupleLength(shape) > 0);
    return ` Write its items as ${quote(pathTo(parent, isTuple ? 0 : null))}.`;
  }
  const near = typeof step === "string" ? nearest(step, shapes.flatMap(propertyNames)) : undefined;
  return near === undefined ? "" : ` Did you mean ${quote(pathTo(parent, near))}?`;
}

function needOf(rule: FieldRule): { kinds: ShapeKind[]; what: string } | undefined {
  if (rule === "text") return { kinds: ["string"], what: "a string" };
  if (typeof rule === "object" && "tolerance" in rule) return { kinds: ["number", "integer"], what: "a number" };
  const isForList = rule === "ordered" || rule === "unordered" || typeof rule === "object";
  return isForList ? { kinds: ["array"], what: "a list" } : undefined;
}

/** Undefined when the rule suits the field that the steps lead to from `start`. */
function problemWith(rule: FieldRule, root: JsonSchema, start: string, steps: readonly PathStep[]): string | undefined {
  const within = (schemas: Subschema[] | undefined): Shape[] => (schemas ? (shapesOf(root, schemas) ?? [[]]) : []);
  let shapes = within([root]);
  let path = start;
  for (const step of steps) {
    const inner = shapes.flatMap((shape) => within(schemasAt(shape, step)));
    if (inner.length === 0) return `the schema has no ${quote(pathTo(path, step))}.${hintAt(shapes, path, step)}`;
    // Unions would multiply at every step.
    shapes = inner.length > MAX_SHAPES ? [[]] : inner;
    path = pathTo(path, step);
  }
  const need = needOf(rule);
  if (need && !shapes.some((shape) => kindsOf(shape).some((kind) => need.kinds.includes(kind)))) {
    return `that rule is for ${need.what}, which the field is not.`;
  }
  const isKeyed = typeof rule === "object" && "key" in rule;
  return isKeyed ? problemWith("exact", root, start, [...steps, null, rule.key]) : undefined;
}

export function checkFieldRules(rules: FieldRules | undefined, { json, tools }: Structures): void {
  const entries = Object.entries(rules ?? {});
  if (entries.length > MAX_RULES) throw new InputError("bad-option", `fields has over ${MAX_RULES} rules. Drop some.`);
  for (const [path, rule] of entries) {
    const problem = problemAt(path, rule, { json, tools });
    if (problem) throw new InputError("bad-option", `fields has a rule for ${quote(path)}, but ${problem}`);
  }
}

function problemAt(path: string, rule: FieldRule, { json, tools }: Structures): string | undefined {
  const steps = pathStepsOf(path);
  if (!steps || steps.length > MAX_DEPTH) return 'that is no path. Write one like "order.items[].qty".';
  const [first, ...rest] = steps;
  const tool = typeof first === "string" ? tools?.get(first) : undefined;
  const inTool = tool && problemWith(rule, tool(), pathTo("", first as string), rest);
  if (tool && !inTool) return undefined;
  if (json) return problemWith(rule, json, "", steps);
  if (inTool) return inTool;
  const [example] = tools?.keys() ?? [];
  if (example === undefined) return 'the reply is not JSON. Give a schema, or the answer type "json".';
  return `no tool has that name. Begin with one, as in ${quote(pathTo(pathTo("", example), "argument"))}.`;
}
