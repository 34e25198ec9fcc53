/** What sets one kind of server apart from another, as data that a user can override. */
import * as z from "zod/mini";
import { InputError } from "../../support/errors.js";
import { quote, suggestion } from "../../support/suggest.js";

const fields = z.record(z.string(), z.unknown());
const path = z.string().check(z.regex(/^\/[!-~]*$/));
const fieldName = z.string().check(z.regex(/^\w+(\.\w+)?$/));
const headers = z.record(z.string().check(z.regex(/^[\w-]+$/)), z.string().check(z.regex(/^[ -~]*$/)));
const samplingField = z.enum(["temperature", "top_p", "top_k", "min_p", "seed"]);

const prefill = z.strictObject({
  /** From the server's root, where it is not the usual chat route. */
  path: z.optional(path),
  /** More fields for the request, and for the unfinished message. */
  body: z.optional(fields),
  message: z.optional(fields),
  /** The message's field for the thought, where that is not part of its content. */
  thoughtField: z.optional(fieldName),
});

const cache = z.strictObject({
  /** More fields for a request whose prompt others will share. */
  body: z.optional(fields),
  /** The field for a name that sends those requests to one machine. */
  keyField: z.optional(fieldName),
});

/** Each setting's schema, and what it accepts in words. docs/remote.md explains the common ones. */
const RULES = {
  protocol: [z.enum(["openai", "responses", "anthropic", "ollama"]), "openai, responses, anthropic or ollama"],
  lengthField: [fieldName, "a field's name, such as max_tokens"],
  /** The sampling fields that it takes. */
  sampling: [z.array(samplingField), "a list drawn from temperature, top_p, top_k, min_p and seed"],
  /** The most alternatives that it gives for a token; 0 for no logprobs. */
  topLogprobs: [z.int().check(z.gte(0)), "a whole number, or 0 for none"],
  /** Whether a thinking model gives logprobs. */
  thinkingLogprobs: [z.boolean(), "true or false"],
  /** How many stop strings it takes. */
  mostStops: [z.int().check(z.gte(0)), "a whole number"],
  mostChoices: [z.int().check(z.gte(1)), "a whole number of at least 1"],
  cache: [z.union([z.literal(false), cache]), "false, or an object with any of body, keyField"],
  /** Whether it says which stop string ended a reply. */
  namesStop: [z.boolean(), "true or false"],
  /** How it is asked to apply its chat template, so that a reply can be continued at the raw prompt. */
  render: [
    z.enum(["none", "tokenize", "apply-template", "debug-render"]),
    "none, tokenize, apply-template or debug-render",
  ],
  /** Whether a raw prompt is sent as token ids, from `/tokenize`. */
  rawTokens: [z.boolean(), "true or false"],
  /** What it enforces. `schema-only` has no `json_object`, and `object` only that; see wire/closed-schema.ts. */
  json: [
    z.enum(["schema", "schema-only", "closed", "strict", "object"]),
    "schema, schema-only, closed, strict or object",
  ],
  /** Fields that an earlier turn with tool calls gets where it lacks them. */
  turnFields: [fields, "an object of a message's fields"],
  /** The same, for that turn's first call. */
  callFields: [fields, "an object of a tool call's fields"],
  prefill: [z.union([z.literal(false), prefill]), "false, or an object with any of path, body, message, thoughtField"],
  thinks: [z.union([z.boolean(), z.literal("auto")]), 'true, false or "auto"'],
  /** Whether it bills reasoning that it does not stream in full. */
  hidesThought: [z.boolean(), "true or false"],
  /** The fields that `--thinking on` sends. */
  thinkingOn: [fields, "an object of request fields"],
  /** The fields that `--thinking off` sends. */
  thinkingOff: [fields, "an object of request fields"],
  /** The field that `--reasoning-effort` sets. */
  effortField: [z.nullable(fieldName), "a field's name, such as reasoning.effort, or null"],
  /** A route that is also told of each cancelled request. */
  abortPath: [z.nullable(path), "a path such as /abort_request, or null"],
  keyHeader: [z.string().check(z.regex(/^[\w-]+$/)), "a header's name"],
  headers: [headers, "an object of headers in printable ASCII"],
  body: [fields, "an object of request fields"],
} as const;

export type Dialect = { [Name in keyof typeof RULES]: z.infer<(typeof RULES)[Name][0]> };
export const DIALECT_SETTINGS = Object.keys(RULES);

export function checkChanges(changes: Record<string, unknown>): Partial<Dialect> {
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  for (const [name, value] of given) {
    if (!DIALECT_SETTINGS.includes(name)) {
      const message = `A dialect has no setting ${quote(name)}. ${suggestion(name, DIALECT_SETTINGS)}`;
      throw new InputError("bad-option", message);
    }
    const [schema, accepted] = RULES[name as keyof Dialect];
    if (!schema.safeParse(value).success) throw new InputError("bad-option", `dialect.${name} must be ${accepted}.`);
  }
  return Object.fromEntries(given);
}
