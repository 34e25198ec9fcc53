/** One place in a structured reply: what its schema and the user's rule say of it, and when two values are the same. */
import type { JsonSchema } from "../../core/prompt.js";
import { answerKey } from "../equivalence.js";
import { canonical, isObject, type JsonObject, memberOf } from "../json-value.js";
import type { FieldRule, FieldRules } from "./field-rules.js";
import { isNamed } from "./names.js";
import { pathTo, type Step } from "./paths.js";
import {
  isOpen,
  itemSchemas,
  kindsOf,
  listedValues,
  propertyNames,
  propertySchemas,
  requiredNames,
  type Shape,
  type Subschema,
  shapesOf,
  tupleLength,
  valuesOf,
} from "./shapes.js";

/** What all the fields of one value share. */
export interface Structure {
  json: JsonSchema;
  rules?: FieldRules | undefined;
  /** The answer leaves out the properties that an object does not declare. */
  strips?: boolean | undefined;
  /** The tool whose arguments these are. */
  tool?: string | undefined;
}

const TIME_FORMATS = ["date", "time", "date-time", "duration"];

/** Code, a path, an address or an id: there a capital, a mark or a leading zero may be the whole difference. */
function looksLiteral(text: string): boolean {
  if (/[{}[\]<>=*|\\_`~^@]|:\/\//.test(text)) return true;
  return (
    !/\s/.test(text) && /^0\d+$|^[./]|\p{L}\/\p{L}|\p{Ll}\d+\p{Lu}|\p{Lu}\d+\p{Ll}|\d\p{Ll}\p{Lu}\p{L}/u.test(text)
  );
}

function remember<Key, Value>(known: Map<Key, Value>, key: Key, make: () => Value): Value {
  if (!known.has(key)) known.set(key, make());
  return known.get(key) as Value;
}

export class Field {
  readonly shapes: Shape[];
  readonly rule: FieldRule | undefined;
  /** The only values that it can have, where they are listed. */
  private readonly listed: Set<string> | undefined;
  /** The schema says how its strings are spelt. */
  readonly isConstrained: boolean;
  private readonly parts = new Map<Shape, Map<Step, Field>>();
  private readonly variants = new Map<unknown, Shape | undefined>();
  private readonly keys = new Map<unknown, string>();
  /** Under a tolerance or the caller's comparison, the first value of each group stands for it. */
  private readonly firsts: unknown[] = [];

  /** An item has the name of its list. `path` is the one that rules are given by. */
  constructor(
    readonly structure: Structure,
    schemas: readonly Subschema[] = [structure.json],
    readonly name = "",
    private readonly path = structure.tool === undefined ? "" : pathTo("", structure.tool),
  ) {
    this.shapes = shapesOf(structure.json, schemas) ?? [[]];
    this.rule = memberOf(structure.rules ?? {}, path) as FieldRule | undefined;
    const lists = this.shapes.map((shape) => listedValues(shape) ?? fewValuesOf(shape));
    this.listed = lists.includes(undefined) ? undefined : new Set(lists.flat().map(canonical));
    this.isConstrained = this.shapes.some(
      (shape) => kindsOf(shape).includes("string") && ["enum", "const", "pattern", "format"].some(says(shape)),
    );
  }

  /** How many values there are to choose from, where they are listed. */
  get choices(): number | undefined {
    return this.listed?.size;
  }

  /** The variant of the schema by whose parts a value votes. Undefined where it votes whole. */
  variantOf(value: unknown): Shape | undefined {
    const { rule } = this;
    if (rule === "exact" || rule === "ignore" || typeof rule === "function") return undefined;
    if (!isObject(value) && !Array.isArray(value)) return undefined;
    return remember(this.variants, value, () => this.shapes.find((shape) => this.isOf(shape, value)));
  }

  part(variant: Shape, step: Step): Field {
    const parts = remember(this.parts, variant, () => new Map<Step, Field>());
    return remember(parts, step, () => {
      const isNamed = typeof step === "string";
      const schemas = isNamed ? propertySchemas(variant, step) : itemSchemas(variant, step ?? 0);
      return new Field(this.structure, schemas, isNamed ? step : this.name, pathTo(this.path, step));
    });
  }

  /** The properties of these objects that vote. One that the answer will not have must not lower its confidence. */
  namesIn(variant: Shape, objects: readonly JsonObject[]): string[] {
    const written = this.structure.strips && !isOpen(variant) ? [] : objects.flatMap(Object.keys);
    return [...new Set([...propertyNames(variant), ...written])];
  }

  /** Whether the order of a list is part of its value. A list in a list is a row, or a point. */
  get isOrdered(): boolean {
    if (this.rule !== undefined) return this.rule === "ordered";
    return this.path.endsWith("[]") || isNamed(this.name, "sequence");
  }

  /** Equal for values that are the same. To leave a field out is to give its default. */
  key(value: unknown): string {
    return remember(this.keys, value, () => {
      const [usual] = this.shapes.flatMap((shape) => valuesOf(shape, "default"));
      const given = value === undefined ? usual : value;
      const variant = this.variantOf(given);
      return variant ? this.keyOfParts(variant, given) : this.keyOfWhole(given);
    });
  }

  /** The key of a value as part of a larger one. */
  keyWithin(value: unknown): string {
    return this.rule === "ignore" ? "" : this.key(value);
  }

  private keyOfParts(variant: Shape, value: unknown): string {
    if (Array.isArray(value)) {
      const isTuple = tupleLength(variant) > 0;
      const keys = value.map((item, index) => this.part(variant, isTuple ? index : null).keyWithin(item));
      return `[${(isTuple || this.isOrdered ? keys : keys.sort()).join(",")}]`;
    }
    const members = this.namesIn(variant, [value as JsonObject]).flatMap((name) => {
      const key = this.part(variant, name).keyWithin(memberOf(value as JsonObject, name));
      return key === "" ? [] : `${JSON.stringify(name)}:${key}`;
    });
    return `{${members.sort().join(",")}}`;
  }

  private keyOfWhole(value: unknown): string {
    const { rule } = this;
    if (typeof rule === "function" && value !== undefined && value !== null) return this.groupOf(value, rule);
    if (typeof rule === "object" && "tolerance" in rule && typeof value === "number") {
      // In doubles, 10.01 - 10 is not quite 0.01.
      const slack = 4 * Number.EPSILON * Math.abs(value);
      return this.groupOf(value, (a, b) => Math.abs((a as number) - (b as number)) <= rule.tolerance + slack);
    }
    if (typeof value !== "string" || !this.readsAsText(value)) return canonical(value);
    return `~${JSON.stringify(answerKey(value, { type: "text" }))}`;
  }

  private groupOf(value: unknown, isSame: (a: unknown, b: unknown) => boolean): string {
    const group = this.firsts.findIndex((first) => isSame(first, value));
    return `#${group < 0 ? this.firsts.push(value) - 1 : group}`;
  }

  private readsAsText(value: string): boolean {
    if (this.rule === "text" || this.rule === "exact") return this.rule === "text";
    const formats = this.shapes.flatMap((shape) => valuesOf<string>(shape, "format"));
    if (formats.some((format) => TIME_FORMATS.includes(format))) return true;
    return !this.isConstrained && !isNamed(this.name, "identifier") && !looksLiteral(value);
  }

  private isOf(shape: Shape, value: JsonObject | unknown[]): boolean {
    if (listedValues(shape) || !kindsOf(shape).includes(Array.isArray(value) ? "array" : "object")) return false;
    if (Array.isArray(value)) return true;
    const mayHold = ([name, member]: [string, unknown]): boolean =>
      this.part(shape, name).listed?.has(canonical(member)) ?? true;
    return (
      [...requiredNames(shape)].every((name) => Object.hasOwn(value, name)) && Object.entries(value).every(mayHold)
    );
  }
}

const says =
  (shape: Shape) =>
  (keyword: string): boolean =>
    valuesOf(shape, keyword).length > 0;

/** Those of a boolean, or of null. */
function fewValuesOf(shape: Shape): unknown[] | undefined {
  const kinds = kindsOf(shape);
  if (!kinds.every((kind) => kind === "boolean" || kind === "null")) return undefined;
  return kinds.flatMap<unknown>((kind) => (kind === "null" ? [null] : [true, false]));
}
