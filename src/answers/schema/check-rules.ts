/** Holds field rules to a schema, so that a slip in a path is not a rule that silently does nothing. */
import { InputError } from "../../core/errors.js";
import type { JsonSchema } from "../../core/prompt.js";
import { nearest, quote } from "../../core/suggest.js";
import { MOST_DEPTH } from "../json-value.js";
import type { FieldRule, FieldRules } from "./field-rules.js";
import { pathTo, type Step, stepsOf } from "./paths.js";
import {
  isOpen,
  itemSchemas,
  type Kind,
  kindsOf,
  propertyNames,
  propertySchemas,
  type Shape,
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

function schemasAt(shape: Shape, step: Step): Subschema[] | undefined {
  if (!kindsOf(shape).includes(typeof step === "string" ? "object" : "array")) return undefined;
  if (typeof step === "string") {
    return propertyNames(shape).includes(step) || isOpen(shape) ? propertySchemas(shape, step) : undefined;
  }
  // Only a tuple's places have numbers: the items of other lists are matched, wherever they stand.
  const length = tupleLength(shape);
  if (step !== null && step >= length) return undefined;
  return step === null && length > 0 ? undefined : itemSchemas(shape, step ?? 0);
}

function hintAt(shapes: readonly Shape[], parent: string, step: Step): string {
  if (shapes.some((shape) => kindsOf(shape).includes("array"))) {
    const isTuple = shapes.some((shape) => tupleLength(shape) > 0);
    return ` Write its items as ${quote(pathTo(parent, isTuple ? 0 : null))}.`;
  }
  const near = typeof step === "string" ? nearest(step, shapes.flatMap(propertyNames)) : undefined;
  return near === undefined ? "" : ` Did you mean ${quote(pathTo(parent, near))}?`;
}

function needOf(rule: FieldRule): { kinds: Kind[]; what: string } | undefined {
  if (rule === "text") return { kinds: ["string"], what: "a string" };
  if (typeof rule === "object" && "tolerance" in rule) return { kinds: ["number", "integer"], what: "a number" };
  const isForList = rule === "ordered" || rule === "unordered" || typeof rule === "object";
  return isForList ? { kinds: ["array"], what: "a list" } : undefined;
}

/** Undefined when the rule suits the field that the steps lead to from `start`. */
function problemWith(rule: FieldRule, root: JsonSchema, start: string, steps: readonly Step[]): string | undefined {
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
  const steps = stepsOf(path);
  if (!steps || steps.length > MOST_DEPTH) return 'that is no path. Write one like "order.items[].qty".';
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
