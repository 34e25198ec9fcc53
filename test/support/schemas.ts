/** Random JSON Schemas, of the keywords that a grammar enforces in full, and values that mostly fit them. */
import fc from "fast-check";

const NAMES = ["a", "b", 'q"\\', "é😀", "__proto__", "toString"];
const PATTERNS = [
  "^[a-c]{2,4}$",
  "^(ab|a)+$",
  String.raw`^\d+(\.\d)?$`,
  "a.b",
  '^["\\\\]é$',
  "^$|^b",
  "^(a*)*$",
  String.raw`^\p{Lu}\w?$`,
];
const scalars = fc.constantFrom(null, true, false, 0, 1, 12, -3, 0.5, "", "a", "ab", "b", "1.5", 'q"', "é😀");
const bound = fc.oneof(
  fc.integer({ min: -120, max: 120 }),
  fc.integer({ min: -999, max: 999 }).map((n) => n / 100),
);
const some = (fields, always = ["type"]) => fc.record(fields, { requiredKeys: always, noNullPrototype: true });

const numbers = fc
  .tuple(
    fc.constantFrom("integer", "number"),
    bound,
    fc.integer({ min: 2, max: 300 }),
    fc.constantFrom("minimum", "exclusiveMinimum", "title"),
    fc.constantFrom("maximum", "exclusiveMaximum", "default"),
  )
  .map(([type, low, width, min, max]) => ({ type, [min]: low, [max]: Math.round(100 * (low + width)) / 100 }));

export const schemas = fc.letrec((tie) => ({
  schema: fc.oneof(
    { maxDepth: 3 },
    numbers,
    some({ type: fc.constantFrom("boolean", "null", ["string", "null"]) }),
    some({
      type: fc.constant("string"),
      minLength: fc.nat(2),
      maxLength: fc.integer({ min: 3, max: 6 }),
      pattern: fc.constantFrom(...PATTERNS),
    }),
    some({ enum: fc.array(scalars, { minLength: 1, maxLength: 4 }) }, ["enum"]),
    some({ anyOf: fc.array(tie("schema"), { minLength: 1, maxLength: 3 }) }, ["anyOf"]),
    some(
      {
        type: fc.constant("array"),
        items: tie("schema"),
        prefixItems: fc.array(tie("schema"), { minLength: 1, maxLength: 2 }),
        minItems: fc.nat(2),
        maxItems: fc.integer({ min: 2, max: 4 }),
      },
      ["type", "items"],
    ),
    some({ type: fc.constant("object"), additionalProperties: tie("schema") }, ["type", "additionalProperties"]),
    {
      weight: 3,
      arbitrary: fc
        .uniqueArray(fc.tuple(fc.constantFrom(...NAMES.slice(0, 4)), tie("schema"), fc.boolean()), {
          selector: ([name]) => name,
          maxLength: 4,
        })
        .map((fields) => ({
          type: "object",
          properties: Object.fromEntries(fields),
          required: fields.filter(([, , required]) => required).map(([name]) => name),
          additionalProperties: false,
        })),
    },
  ),
})).schema;

/** Objects have their properties in the declared order. */
export function valuesNear(schema) {
  const { type, anyOf, properties, items, prefixItems = [] } = schema;
  if (anyOf) return fc.oneof(...anyOf.map(valuesNear));
  if (schema.enum) return fc.constantFrom(...schema.enum, "other");
  if (properties) {
    const fields = Object.entries(properties).map(([name, field]) => [name, valuesNear(field)]);
    return some(Object.fromEntries(fields), schema.required);
  }
  if (type === "object")
    return fc.dictionary(fc.constantFrom(...NAMES), valuesNear(schema.additionalProperties), { maxKeys: 2 });
  if (type === "array") {
    return fc
      .tuple(fc.tuple(...prefixItems.map(valuesNear)), fc.array(valuesNear(items), { maxLength: 3 }))
      .map((parts) => parts.flat());
  }
  if (type !== "integer" && type !== "number")
    return fc.oneof(scalars, fc.constantFrom("abc", "aab", "a-b", '"é', "Éa", "12", "aaa"));
  const ends = Object.values(schema).filter(Number.isFinite);
  return fc
    .tuple(fc.constantFrom(...ends), fc.constantFrom(0, 1, -1, 0.01, -0.01, 10))
    .map(([end, step]) => Number((end + step).toFixed(type === "integer" ? 0 : 2)) + 0);
}
