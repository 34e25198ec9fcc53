/** Runs on llama.cpp's own grammar sampler, over a vocabulary of single bytes. */
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import * as z from "zod";
import { openGrammars } from "../../../../test/support/grammars.js";
import { schemas, valuesNear } from "../../../../test/support/schemas.js";
import { holds } from "../../../../test/support/seeded.js";
import { readSchema } from "../../../answers/schema/read.js";
import { randomStream } from "../../../support/random.js";
import { replyConstraint } from "./constraint.js";

let grammars: Awaited<ReturnType<typeof openGrammars>>;
beforeAll(async () => {
  grammars = await openGrammars();
});

const constraintOf = (schema) =>
  replyConstraint({ messages: [], responseFormat: { schema: readSchema(schema).json } }, undefined);
const accepts = (schema, text) => grammars.accepts(constraintOf(schema), text);

test("whatever a schema's grammar lets a model write fits the schema", () => {
  let ended = 0;
  holds(
    fc.property(schemas, fc.nat(), (schema, seed) => {
      const text = grammars.babble(constraintOf(schema), randomStream(seed));
      fc.pre(text !== undefined);
      ended++;
      expect(readSchema(schema).fits(JSON.parse(text)), text).toBe(true);
    }),
  );
  expect(ended).toBeGreaterThanOrEqual(100);
});

test("the grammar and the validator agree on values, compact or indented", () => {
  const cases = schemas.chain((schema) => fc.tuple(fc.constant(schema), valuesNear(schema), fc.constantFrom(0, 2)));
  holds(
    fc.property(cases, ([schema, value, indent]) => {
      const text = JSON.stringify(value, null, indent);
      expect(accepts(schema, text)).toBe(readSchema(schema).fits(JSON.parse(text)));
    }),
    200,
  );
});

const tree = z.object({
  get kids() {
    return z.array(tree);
  },
});

test.each([
  [tree, '{"kids":[{"kids":[{"kids":[]}]}]}', '{"kids":[{"kids":[1]}]}'],
  [z.email(), '"a.b@c.org"', '"a@b"'],
  [z.iso.datetime(), '"2024-02-29T10:00:00Z"', '"2023-02-29T10:00:00Z"'],
  [z.uuid(), '"123e4567-e89b-42d3-a456-426614174000"', '"123"'],
  [z.int(), "9007199254740991", "9007199254740992"],
  [z.number().positive(), "6.02e23", "0.0"],
  [z.record(z.string().regex(/^[a-z]$/), z.boolean()), '{"a":true}', '{"A":true}'],
  [{ type: "string", format: "date" }, '"2024-04-30"', '"2024-04-31"'],
  [{ type: "string", maxLength: 1 }, String.raw`"\ud83d\ude00"`, String.raw`"\ud83d"`],
  [
    { allOf: [{ type: "object", required: ["a"] }, { properties: { a: { enum: [1, "x"], type: "string" } } }] },
    '{"a":"x"}',
    '{"a":1}',
  ],
  [{ type: "array", items: [{ type: "null" }], additionalItems: false }, "[null]", "[null,1]"],
  [{ properties: { a: {} } }, '{"a":1}', "1"],
  [{ type: "string", nullable: true }, "null", "1"],
])("schema %# takes one text and not another", (schema, good, bad) => {
  expect([accepts(schema, good), accepts(schema, bad)]).toEqual([true, false]);
});

const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const chain = (count, make) => ({
  $ref: "#/$defs/0",
  $defs: Object.fromEntries(
    many(count + 1, (index) => [index, index < count ? make({ $ref: `#/$defs/${index + 1}` }) : {}]),
  ),
});
const selfArray = (extra) => ({ type: "array", items: { $ref: "#" }, ...extra });

test.each([
  ["huge bounds", { type: "array", maxItems: 1e15, items: { type: "string", maxLength: 1e9 } }, '["a"]'],
  [
    "a huge least length",
    { anyOf: [{ type: "string", minLength: 1e9 }, { type: "array", minItems: 1e9 }, { const: 1 }] },
    "1",
  ],
  ["extreme numbers", { type: "number", minimum: -1e308, exclusiveMaximum: 5e-324 }, "-1"],
  ["a pattern with exponential states", { type: "string", pattern: "^[ab]*a[ab]{40}$" }, `"${"a".repeat(41)}"`],
  ["nested counts", { type: "string", pattern: "^(((a{0,999}){999}){999}){99999999999}$" }, '"a"'],
  ["counts of nothing", { type: "string", pattern: "^((?:){999999999}){999999999}a$" }, '"a"'],
  ["a lookahead", { type: "string", pattern: String.raw`^(?=a)(\w)\1$` }, '"aa"'],
  [
    "many patterns",
    { anyOf: many(400, (n) => ({ type: "string", pattern: `[^${n}]*a[ab\\p{L}]{12}${n}|^a$` })) },
    '"a"',
  ],
  ["an ambiguous recursion", { anyOf: [selfArray({}), selfArray({ maxItems: 9 })] }, "[".repeat(60) + "]".repeat(60)],
  ["unions that double", chain(25, (next) => ({ anyOf: [next, { ...next }] })), "1"],
  ["a long chain of references", chain(2000, (items) => ({ type: "array", items })), "[[[]]]"],
  ["a long enum", { enum: many(15_000, (n) => `v${n}`) }, '"v14999"'],
  [
    "many optional properties",
    { type: "object", properties: Object.fromEntries(many(9000, (n) => [`p${n}`, {}])) },
    '{"p8":1}',
  ],
  ["a long enum in every variant", { enum: many(15_000, String), anyOf: many(500, () => ({})) }, '"1"'],
  ["a long tuple", { type: "array", prefixItems: many(20_000, () => true) }, "[1,2]"],
])("%s leaves a small grammar that still takes a valid value", (_, schema, text) => {
  expect(constraintOf(schema).grammar.length).toBeLessThan(2e6);
  expect(accepts(schema, text)).toBe(true);
});

test("a schema that nothing fits is refused", () => {
  expect(() => constraintOf({ type: "object", required: ["a"], additionalProperties: false })).toThrow(
    /allows no value/,
  );
});
