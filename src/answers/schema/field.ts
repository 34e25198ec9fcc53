/** One place in a structured reply: what its schema and the user's rule say of it, and when two values are the same. */

import type { JsonSchema } from "../../runtime/prompt.js";
import { canonical, isObject, type JsonObject, memberOf } from "../../support/json-value.js";
import { memoize } from "../../support/memoize.js";
import { answerKey } from "../equivalence.js";
import type { FieldRule, FieldRules } from "./field-rules.js";
import { isNamed } from "./names.js";
import { type PathStep, pathTo } from "./paths.js";
import {
  isOpen,
  itemSchemas,
  kindsOf,
  listedValues,
  MAX_STEPS,
  propertyNames,
  propertySchemas,
  requiredNames,
  type Shape,
  type ShapeKind,
  type Subschema,
  shapesOf,
  tupleLength,
  valuesOf,
} from "./shapes.js";
import { constrainsStrings, textTestFor } from "./strings.js";

/** What all the fields of one value share. */
export interface Structure {
  json: JsonSchema;
  rules?: FieldRules | undefined;
  /** The answer leaves out the properties that an object does not declare. */
  strips?: boolean | undefined;
  /** The tool whose arguments these are. */
  tool?: string | undefined;
}

/** A variant that may be an object or a list. */
interface Container {
  shape: Shape;
  kinds: ShapeKind[];
  required: string[];
}

/**
 * Each field that refers to a definition reads it again, so a small schema can ask for minutes of work on a server's
 * thread. Each enum value costs 1 and each shape `COST_OF_SHAPE`; past this total, fields vote as if they had no schema.
 */
const MAX_SCHEMA_COST = 100_000;
const COST_OF_SHAPE = 10;

export class Field {
  readonly shapes: Shape[];
  readonly rule: FieldRule | undefined;
  /** The only values that it can have, where they are listed. */
  private readonly listed: Set<string> | undefined;
  /** The schema says how its strings are spelt. */
  readonly isConstrained: boolean;
  private readonly readsAsText: (value: string) => boolean;
  private readonly defaultValue: unknown;
  private readonly containers: Container[];
  /** Under a tolerance or the caller's comparison, the first value of each group stands for it. */
  private readonly representatives: unknown[] = [];

  /** An item has the name of its list. `path` is the one that rules are given by. */
  constructor(
    readonly structure: Structure,
    schemas: readonly Subschema[] = [structure.json],
    readonly name = "",
    private readonly path = structure.tool === undefined ? "" : pathTo("", structure.tool),
    private readonly cost = { spent: 0 },
  ) {
    const shapes = cost.spent < MAX_SCHEMA_COST ? shapesOf(structure.json, schemas) : undefined;
    this.shapes = shapes ?? [[]];
    const enums = this.shapes.flatMap((shape) => valuesOf<unknown[]>(shape, "enum"));
    cost.spent += enums.reduce((sum, { length }) => sum + length, COST_OF_SHAPE * (shapes?.length ?? MAX_STEPS));
    this.rule = memberOf(structure.rules ?? {}, path) as FieldRule | undefined;
    const lists = this.shapes.map((shape) => listedValues(shape) ?? fewValuesOf(shape));
    this.listed = lists.includes(undefined) ? undefined : new Set(lists.flat().map(canonical));
    this.isConstrained = this.shapes.some(constrainsStrings);
    this.readsAsText = textTestFor(this);
    this.defaultValue = this.shapes.flatMap((shape) => valuesOf(shape, "default"))[0];
    this.containers = this.shapes
      .filter((shape) => !listedValues(shape))
      .map((shape) => ({ shape, kinds: kindsOf(shape), required: [...requiredNames(shape)] }));
  }

  /** How many values there are to choose from, where they are listed. */
  get choices(): number | undefined {
    return this.listed?.size;
  }

  /** The variant of the schema by whose parts a value votes. Undefined where it votes whole. */
  readonly variantOf = memoize((value: unknown): Shape | undefined => {
    const { rule } = this;
    if (rule === "exact" || rule === "ignore" || typeof rule === "function") return undefined;
    if (!isObject(value) && !Array.isArray(value)) return undefined;
    return this.containers.find((one) => this.isOf(one, value))?.shape;
  });

  part(variant: Shape, step: PathStep): Field {
    return this.partsOf(variant)(step);
  }

  private readonly partsOf = memoize((variant: Shape) =>
    memoize((step: PathStep): Field => {
      const isProperty = typeof step === "string";
      const schemas = isProperty ? propertySchemas(variant, step) : itemSchemas(variant, step ?? 0);
      return new Field(this.structure, schemas, isProperty ? step : this.name, pathTo(this.path, step), this.cost);
    }),
  );

  /** The properties of these objects that vote. One that the answer will not have must not lower its confidence. */
  namesIn(variant: Shape, objects: readonly JsonObject[]): string[] {
    const written = this.structure.strips && !isOpen(variant) ? [] : objects.flatMap(Object.keys);
    return [...new Set([...propertyNames(variant), ...written])];
  }

  /**
   * Whether the order of a list is part of its value. A list in a list is a row, or a point. Numbers, or labels that
   * repeat, take their meaning from their places, as in a box or a verdict for each line.
   */
  isOrdered(items: readonly unknown[]): boolean {
    if (this.rule !== undefined) return this.rule === "ordered";
    if (this.path.endsWith("[]") || isNamed(this.name, "sequence")) return true;
    const isSet = this.shapes.some((shape) => valuesOf(shape, "uniqueItems").includes(true));
    if (isSet || isNamed(this.name, "identifier") || items.some((item) => isObject(item) || Array.isArray(item))) {
      return false;
    }
    return items.some((item) => typeof item !== "string") || new Set(items).size < items.length;
  }

  /** Equal for values that are the same. To leave a field out is to give its default. */
  readonly key = memoize((value: unknown): string => {
    const given = value === undefined ? this.defaultValue : value;
    const variant = this.variantOf(given);
    return variant ? this.keyOfParts(variant, given) : this.keyOfWhole(given);
  });

  /** The key of a value as part of a larger one. */
  keyWithin(value: unknown): string {
    return this.rule === "ignore" ? "" : this.key(value);
  }

  private keyOfParts(variant: Shape, value: unknown): string {
    if (Array.isArray(value)) {
      const isTuple = tupleLength(variant) > 0;
      const keys = value.map((item, index) => this.part(variant, isTuple ? index : null).keyWithin(item));
      return `[${(isTuple || this.isOrdered(value) ? keys : keys.sort()).join(",")}]`;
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
    const group = this.representatives.findIndex((first) => isSame(first, value));
    return `#${group < 0 ? this.representatives.push(value) - 1 : group}`;
  }

  private isOf({ shape, kinds, required }: Container, value: JsonObject | unknown[]): boolean {
    if (Array.isArray(value)) return kinds.includes("array");
    const mayHold = (name: string): boolean => this.part(shape, name).listed?.has(canonical(value[name])) ?? true;
    return (
      kinds.includes("object") &&
      required.every((name) => Object.hasOwn(value, name)) &&
      Object.keys(value).every(mayHold)
    );
  }
}

/** Every possible value of a shape that allows only booleans or null. */
function fewValuesOf(shape: Shape): unknown[] | undefined {
  const kinds = kindsOf(shape);
  if (!kinds.every((kind) => kind === "boolean" || kind === "null")) return undefined;
  return kinds.flatMap<unknown>((kind) => (kind === "null" ? [null] : [true, false]));
}
