import fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod";
import * as mini from "zod/mini";
import { schemas, valuesNear } from "../../test/support/schemas.js";
import { holds } from "../../test/support/seeded.js";
import { readSchema } from "../answers/schema/read.js";
import { showResult } from "../cli/show-result.js";
import { solve } from "../index.js";
import { scriptedModel } from "../testing.js";

const voteOver = (schema, values, options = {}) => {
  const replies = values.map((value) => (typeof value === "string" ? value : JSON.stringify(value)));
  return solve("Who?", { schema, model: scriptedModel(replies), strategy: `cons@${values.length}`, ...options });
};
const confidences = ({ fields }) =>
  Object.fromEntries(Object.entries(fields).map(([path, vote]) => [path, vote.confidence]));

const person = z.object({ name: z.string(), home: z.object({ city: z.string(), zip: z.int().optional() }) });

test.each([
  ["zod", person],
  [
    "zod/mini",
    mini.object({ name: mini.string(), home: mini.object({ city: mini.string(), zip: mini.optional(mini.int()) }) }),
  ],
  ["JSON Schema", JSON.parse(JSON.stringify(z.toJSONSchema(person)))],
])("each field of a %s schema has its own vote, and an invalid sample has none", async (_, schema) => {
  const result = await voteOver(schema, [
    { name: "Bo", home: { city: 7 } },
    { name: "Bo", home: { city: "Oslo", zip: 1 } },
    { name: "Ada", home: { city: "Rome" } },
    'Here:\n```json\n{"home": {"city": "Oslo"}, "name": "Ada"}\n```',
  ]);
  expect(result.answer).toEqual({ name: "Ada", home: { city: "Oslo" } });
  expect(confidences(result)).toEqual({ name: 0.5, "home.city": 0.5, "home.zip": 0.5 });
  expect(result).toMatchObject({ confidence: 0.5, text: '{"home": {"city": "Oslo"}, "name": "Ada"}' });
  expect(result.warnings).toEqual([
    "1 of 4 samples gave no answer.",
    expect.stringMatching(/^1 of 4 samples had this fault: home\.city: /),
  ]);
  expect(showResult({ ...result, answer: result.text })).toMatch(/home\.zip +████░░░░ +50% +\(absent\) +\(1 for 1\)/);
});

test("the variants of a union never mix", async () => {
  const pet = z.union([
    z.object({ kind: z.literal("cat"), size: z.int() }),
    z.object({ kind: z.literal("dog"), size: z.int() }),
  ]);
  const sizes = { cat: [1, 2, 1], dog: [9, 9] };
  const pets = Object.entries(sizes).flatMap(([kind, all]) => all.map((size) => ({ pet: { kind, size } })));
  const result = await voteOver(z.object({ pet: pet.nullable() }), [{ pet: null }, ...pets.reverse()]);
  expect(result.answer).toEqual({ pet: { kind: "cat", size: 1 } });
  expect(confidences(result)).toEqual({ "pet.kind": 3 / 6, "pet.size": 2 / 6 });
});

test("the answer keeps a rule between its fields, as its sample did", async () => {
  const span = z.object({ from: z.int(), to: z.int() }).refine(({ from, to }) => from < to);
  const pairs = [
    [1, 3],
    [2, 3],
    [5, 6],
    [5, 7],
    [5, 8],
  ];
  const result = await voteOver(
    span,
    pairs.map(([from, to]) => ({ from, to })),
  );
  expect([result.answer, result.warnings]).toEqual([{ from: 5, to: 6 }, []]);
  expect(confidences(result)).toEqual({ from: 3 / 5, to: 1 / 5 });
});

test("defaults and transforms apply to the answer, and odd names stay names", async () => {
  const dated = z.object({ on: z.iso.date().transform((text) => new Date(text)), by: z.string().default("me") });
  expect((await voteOver(dated, [{ on: "2020-01-02" }])).answer).toEqual({ on: new Date("2020-01-02"), by: "me" });
  const odd = '{"__proto__":{"a.b":1},"constructor":2}';
  const result = await voteOver({ type: "object" }, [odd, odd]);
  expect(JSON.stringify(result.answer)).toBe(odd);
  expect(Object.keys(result.fields)).toEqual(['__proto__["a.b"]', "constructor"]);
});

test("a property that zod strips has no vote, and one that it keeps has", async () => {
  const values = [1, 2, 3].map((why) => ({ a: 1, why }));
  const stripped = await voteOver(z.object({ a: z.int() }), values);
  expect([stripped.answer, stripped.confidence, confidences(stripped)]).toEqual([{ a: 1 }, 1, { a: 1 }]);
  expect(confidences(await voteOver(z.looseObject({ a: z.int() }), values))).toEqual({ a: 1, why: 1 / 3 });
});

test("a field that is left out votes for its default", async () => {
  const values = ["g", "g", "g", undefined, undefined, "kg", "kg"].map((unit) => ({ unit }));
  const result = await voteOver(z.object({ unit: z.string().default("kg") }), values);
  expect([result.answer, result.confidence]).toEqual([{ unit: "kg" }, 4 / 7]);
});

test("the model is sent the schema, in the prompt and as its response format", async () => {
  const seen = [];
  const model = scriptedModel(({ prompt }) => seen.push(prompt) && "7");
  const schema = { type: "integer", description: "An age" };
  expect(await solve("How many?", { schema, model })).toMatchObject({ answer: 7, fields: {}, strategy: "auto" });
  expect(seen[0]).toMatchObject({
    messages: [{ content: expect.stringContaining("An age") }, { content: "How many?" }],
    responseFormat: { schema },
  });
});

test("a strategy's own answer must fit too", async () => {
  const result = await voteOver(person, ["x"], { strategy: async () => ({ answer: "{}", text: "" }) });
  expect(result).toMatchObject({ answer: null, warnings: [expect.stringContaining("does not fit")] });
});

test("the answer is one that a sample wrote whenever any fits, and an outright majority wins", async () => {
  const cases = schemas.chain((schema) =>
    fc.tuple(fc.constant(schema), fc.array(valuesNear(schema), { minLength: 1, maxLength: 6 })),
  );
  await holds(
    fc.asyncProperty(cases, async ([schema, values]) => {
      const { fits } = readSchema(schema);
      const texts = values.map((value) => JSON.stringify(value));
      const { answer, text, candidates } = await voteOver(schema, texts);
      if (values.some(fits)) {
        expect(texts).toContain(text);
        expect([answer, fits(answer)]).toEqual([JSON.parse(text), true]);
      } else expect([answer, ...candidates.map((one) => one.answer)].every((one) => one === null)).toBe(true);
      const majority = await voteOver(schema, [...texts.map(() => texts[0]), ...texts]);
      if (fits(values[0])) expect(majority.answer).toEqual(JSON.parse(texts[0]));
    }),
  );
});

const nested = (depth) => Array.from({ length: depth }).reduce((items) => ({ items }), {});
const cyclic = { properties: {} };
cyclic.properties.self = cyclic;

test.each([
  ["a list", [], /schema must be/],
  ["an example of a value", { name: "string", description: "string" }, /any value would fit/],
  ["an object of zod fields", { name: z.string() }, /any value would fit/],
  ["a request's wrapper", { name: "a", schema: { type: "object" } }, /any value would fit/],
  ["an unknown type", { type: "text" }, /wrong "type"/],
  ["a broken pattern", { pattern: "(" }, /wrong "pattern"/],
  ["a remote reference", { $ref: "https://example.invalid/a.json" }, /Nothing is fetched/],
  ["a loop of references", { anyOf: [{ $ref: "#" }] }, /without end/],
  ["a cyclic object", cyclic, /holds itself/],
  ["deep nesting", nested(200), /nested more than/],
  ["a huge schema", { description: "x".repeat(300_000) }, /over 200000 characters/],
  ["a date", z.date(), /JSON cannot hold/],
  ["an asynchronous check", z.string().refine(async () => true), /asynchronous/],
  [
    "a schema with no JSON Schema",
    { "~standard": { vendor: "other", validate: () => ({}) } },
    /cannot describe itself/,
  ],
  ["a pattern that backtracks", { pattern: "^(a+)+$" }, /cannot be checked/],
])("refuses %s", async (_, schema, message) => {
  await expect(voteOver(schema, [`"${"a".repeat(60)}!"`])).rejects.toMatchObject({
    code: "bad-option",
    message: expect.stringMatching(message),
  });
});

test("a pattern may escape more than JavaScript needs", () => {
  const { fits } = readSchema({ pattern: String.raw`^[\w-.]+\@\d\-\\$` });
  expect(["a-.@1-\\", "a@1-"].map(fits)).toEqual([true, false]);
});

test.each([{ choices: ["a", "b"] }, { answerType: "number" }, { extract: String }])(
  "a schema does not go with %o",
  async (options) => {
    await expect(voteOver(person, ["x"], options)).rejects.toThrow(/schema does not go with/);
  },
);

test("waiting for another thread's check changes neither the samples nor the bill", async () => {
  const here = z.object({ n: z.int() });
  const replies = fc.array(fc.tuple(fc.nat(2), fc.nat(6)), { minLength: 1, maxLength: 8 });
  const strategies = fc.constantFrom("auto@12", "adaptive@12", "short@6");
  await holds(
    fc.asyncProperty(replies, strategies, fc.integer({ min: 10, max: 200 }), async (drawn, strategy, cap) => {
      const texts = drawn.map(([n, words]) => `${"so ".repeat(words)}{"n":${n}}`);
      const run = async (schema) => {
        const { candidates, usage } = await voteOver(schema, texts, { strategy, maxTokens: 20, maxTotalTokens: cap });
        return [candidates, usage.generatedTokens, usage.chainTokens];
      };
      expect(await run(JSON.parse(JSON.stringify(z.toJSONSchema(here))))).toEqual(await run(here));
    }),
    60,
  );
});
