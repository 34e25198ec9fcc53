/**
 * JSON Schema to GBNF. What a grammar cannot express cheaply is left unconstrained, for the validator to
 * check. Properties come in their declared order, and an object that declares some gets no others.
 */

import {
  itemSchemas,
  kindsOf,
  limitsOf,
  listedValues,
  propertyNames,
  propertySchemas,
  requiredNames,
  type Shape,
  type ShapeKind,
  type Subschema,
  shapesOf,
  tupleLength,
  valuesOf,
} from "../../../answers/schema/shapes.js";
import type { JsonSchema } from "../../../runtime/prompt.js";
import { canonical } from "../../../support/json-value.js";
import { oneOfTexts, ruleFor } from "./automaton.js";
import { characterClass, either, GrammarRules, literal } from "./gbnf.js";
import { numberLimits, numberRule } from "./numbers.js";
import { FORMATS, PLAIN, repeated, stringRule } from "./strings.js";

/** White space is bounded, or a model whose preferred tokens are masked could write it for ever. */
const COMMON = {
  gap: String.raw`(" " | "\n" [ \t]{0,24})?`,
  comma: '"," gap',
  colon: '":" " "?',
  hex: "[0-9a-fA-F]",
  unit: String.raw`([0-9a-cA-Ce-fE-F] hex | [dD] [0-7]) hex hex | [dD] [89abAB] hex hex "\\u" [dD] [c-fC-F] hex hex`,
  character: String.raw`${characterClass(PLAIN)} | "\\" (["\\/bfnrt] | "u" unit)`,
  string: String.raw`"\"" character* "\""`,
  exponent: "[eE] [+-]? [0-9]{1,2}",
  integer: '"-"? ("0" | [1-9] [0-9]{0,15})',
  number: 'integer ("." [0-9]{1,17})? exponent?',
  boolean: '"true" | "false"',
  null: '"null"',
  object: '"{" gap (string colon value (comma string colon value)* gap)? "}"',
  array: '"[" gap (value (comma value)* gap)? "]"',
  value: "object | array | string | number | boolean | null",
};

/** How many parses of one text llama.cpp may have to follow. Unions within unions would multiply them. */
const MAX_PARSES = 16;
/** The most parses at one position, counting those that alternatives and optional properties add. */
const MAX_BRANCHES = 512;
const MAX_LISTED = 30_000;
const MAX_DEPTH = 48;
const AN_OBJECT = { type: "object" };
const A_STRING = { type: "string" };

/** Where a value stands: in which schema, how deep, and how many parses lead to it. */
interface Place {
  root: JsonSchema;
  depth: number;
  parses: number;
}

/** Properties with no `type` allow a string too, but nobody means that. */
function meantKinds(shape: Shape): ShapeKind[] {
  const has = (keyword: string): boolean => valuesOf(shape, keyword).length > 0;
  if (has("type")) return kindsOf(shape);
  return has("properties") ? ["object"] : has("items") ? ["array"] : kindsOf(shape);
}

export class JsonGrammar {
  readonly rules = new GrammarRules();
  private readonly made = new Map<string, string | undefined>();
  private readonly ids = new Map<Subschema, number>();

  constructor() {
    for (const [name, body] of Object.entries(COMMON)) this.rules.define(name, body);
  }

  /** The rule for a checked schema. Undefined when no value fits it. */
  ruleOf(root: JsonSchema, objectsOnly = false): string | undefined {
    return this.value(objectsOnly ? [root, AN_OBJECT] : [root], { root, depth: 0, parses: 1 });
  }

  private once(key: unknown[], make: () => string | undefined): string | undefined {
    const name = JSON.stringify(key);
    if (!this.made.has(name)) this.made.set(name, make());
    return this.made.get(name);
  }

  private value(schemas: readonly Subschema[], place: Place): string | undefined {
    if (schemas.includes(false)) return undefined;
    const isTooCostly = place.depth > MAX_DEPTH || place.parses > MAX_PARSES || this.rules.isFull;
    if (schemas.length === 0 || isTooCostly) return "value";
    for (const schema of schemas) this.ids.set(schema, this.ids.get(schema) ?? this.ids.size);
    const key = [place.parses, ...schemas.map((schema) => this.ids.get(schema))];
    return this.once(key, () => {
      // Registered before its body is built, so that a recursive schema finds it.
      const name = this.rules.define(this.rules.reserve(), "value");
      this.made.set(JSON.stringify(key), name);
      const shapes = shapesOf(place.root, schemas);
      this.rules.spend(shapes?.reduce((sum, shape) => sum + shape.length, 0) ?? 2000);
      const options = shapes && this.optionsOf(shapes, place);
      if (!options) return name;
      return options.length === 0 ? undefined : this.rules.define(name, options.join(" | "));
    });
  }

  private optionsOf(shapes: readonly Shape[], place: Place): string[] | undefined {
    const lists = shapes.flatMap((shape) => valuesOf<unknown[]>(shape, "enum"));
    if (lists.reduce((sum, { length }) => sum + length, 0) > MAX_LISTED) return undefined;
    const open = shapes.filter((shape) => !listedValues(shape));
    const texts = shapes.flatMap((shape) => listedValues(shape) ?? []).map((value) => JSON.stringify(value));
    this.rules.spend(texts.length);
    const listed = texts.length > 0 ? ruleFor(oneOfTexts(texts), this.rules) : "";
    if (listed === undefined || open.length * place.parses > MAX_BRANCHES) return undefined;
    const objects = open.filter((shape) => kindsOf(shape).includes("object"));
    const arrays = open.filter((shape) => kindsOf(shape).includes("array"));
    const alternatives = Math.max(1, arrays.length, this.areTagged(objects, place) ? 1 : objects.length);
    const inner = { ...place, depth: place.depth + 1, parses: place.parses * alternatives };
    const options = open.flatMap((shape) => meantKinds(shape).map((kind) => this.ofKind(kind, shape, inner)));
    return [...new Set([listed, ...options])].filter((option): option is string => Boolean(option));
  }

  /** Whether each object opens with a constant of its own, after which only one parse is left. */
  private areTagged(objects: readonly Shape[], { root }: Place): boolean {
    const tags = objects.map((shape) => {
      const [name = ""] = propertyNames(shape);
      const values = shapesOf(root, propertySchemas(shape, name))?.flatMap((one) => listedValues(one) ?? [undefined]);
      const isTag = requiredNames(shape).has(name) && values?.length === 1 && values[0] !== undefined;
      return isTag ? canonical([name, values]) : undefined;
    });
    return !tags.includes(undefined) && new Set(tags).size === tags.length;
  }

  private ofKind(kind: ShapeKind, shape: Shape, place: Place): string | undefined {
    const { rules } = this;
    if (rules.isFull || kind === "boolean" || kind === "null") return kind;
    if (kind === "object") return this.object(shape, place);
    if (kind === "array") return this.array(shape, place);
    if (kind !== "string") {
      const limits = numberLimits(shape);
      return this.once([kind, limits], () => numberRule(limits, kind === "integer", rules) ?? kind);
    }
    const { min, max } = limitsOf(shape, "Length");
    const pattern = valuesOf<string>(shape, "pattern")[0] ?? FORMATS.get(valuesOf<string>(shape, "format")[0] ?? "");
    return min > max ? undefined : this.once([kind, pattern, min, max], () => stringRule(pattern, min, max, rules));
  }

  private object(shape: Shape, place: Place): string | undefined {
    const names = propertyNames(shape);
    const required = requiredNames(shape);
    const isMap = valuesOf(shape, "properties").length === 0 || valuesOf(shape, "additionalProperties").some(Boolean);
    if (names.length === 0 && isMap) return this.map(shape, place);
    if ((names.length - required.size) * place.parses > MAX_BRANCHES) return "object";
    this.rules.spend(names.length * shape.length);
    // From the last property back: what may follow a member, and what may open the object.
    let rest = "";
    let opening = '""';
    for (const name of names.reverse()) {
      const value = this.value(propertySchemas(shape, name), place);
      if (!value && required.has(name)) return undefined;
      if (!value) continue;
      const member = this.rules.add(`${literal(JSON.stringify(name))} colon ${value}`);
      opening = this.rules.add(`${member} ${rest} gap${required.has(name) ? "" : ` | ${opening}`}`);
      rest = this.rules.add(`${required.has(name) ? `comma ${member}` : `(comma ${member})?`} ${rest}`);
    }
    return `"{" gap ${opening} "}"`;
  }

  private map(shape: Shape, place: Place): string | undefined {
    const key = this.value([...valuesOf<Subschema>(shape, "propertyNames"), A_STRING], place);
    const value = this.value(propertySchemas(shape), place);
    const member = key && value && this.rules.add(`${key === "value" ? "string" : key} colon ${value}`);
    const members = this.list([], member, limitsOf(shape, "Properties"));
    return members && `"{" gap ${members} "}"`;
  }

  private array(shape: Shape, place: Place): string | undefined {
    const length = tupleLength(shape);
    const fixed = Array.from({ length }, (_, index) => this.value(itemSchemas(shape, index), place));
    const items = this.list(fixed, this.value(itemSchemas(shape, length), place), limitsOf(shape, "Items"));
    return items && `"[" gap ${items} "]"`;
  }

  /** Comma-separated items: the `fixed` ones, then any number like `more`. An undefined rule admits no item. */
  private list(
    fixed: (string | undefined)[],
    more: string | undefined,
    { min, max }: { min: number; max: number },
  ): string | undefined {
    const all = [...fixed, more];
    const most = Math.min(max, all.includes(undefined) ? all.indexOf(undefined) : max);
    if (min > most) return undefined;
    if (most === 0) return '""';
    const head = all.slice(0, most);
    const left = (count: number): number => Math.max(0, count - head.length);
    let rest = left(most) > 0 ? repeated(this.rules.add(`comma ${more}`), left(min), left(most), this.rules) : "";
    for (let index = head.length - 1; index > 0; index--) {
      const item = `comma ${head[index]} ${rest}`;
      rest = this.rules.add(index < min ? item : `${item} | ""`);
    }
    return either([`${head[0]} ${rest} gap`, ...(min === 0 ? ['""'] : [])]);
  }
}
