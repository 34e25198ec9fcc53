/** The types of a request's top-level fields. Every request is held to its protocol's, whoever answers it. */

import * as z from "zod/mini";
import { isObject } from "../../support/json-value.js";
import { quote, suggestion } from "../../support/suggest.js";
import { badField } from "../api-error.js";
import { REQUEST_ROWS } from "../plan-request.js";

export const record = z.custom<Record<string, unknown>>(isObject);
export const nonEmptyText = z.string().check(z.minLength(1));

/** Each schema, and what it accepts in words. */
export const FIELD = {
  text: [z.string(), "a string"],
  flag: [z.boolean(), "true or false"],
  number: [z.number(), "a number"],
  count: [z.int().check(z.gte(1)), "a whole number of at least 1"],
  integer: [z.number().check(z.refine(Number.isInteger)), "a whole number"],
  object: [record, "an object"],
  messages: [z.array(record).check(z.minLength(1)), "an array of one or more { role, content } objects"],
} as const;

/** Every protocol has these here, whether or not its maker's API does. */
export const COMMON_FIELDS = {
  model: [z.string().check(z.maxLength(1000)), "a model's id from /v1/models"],
  stream: FIELD.flag,
  temperature: FIELD.number,
  top_p: FIELD.number,
  top_k: FIELD.integer,
  min_p: FIELD.number,
  seed: FIELD.integer,
  tools: [z.array(record), "an array of tools"],
  strategy: [z.string(), 'a spec such as "cons@8", or "none"'],
  thinkfold: FIELD.object,
} as const;

const OWN_FIELDS = {
  strategy: COMMON_FIELDS.strategy,
  verifier: FIELD.text,
  candidates: FIELD.flag,
  events: FIELD.flag,
  as_solve: FIELD.flag,
} as const;

/** The options that a request sets under `thinkfold`, by their names there. */
const OPTION_FIELDS: Table = Object.fromEntries(
  Object.values(REQUEST_ROWS).flatMap(({ wire, rule }) =>
    wire.startsWith("thinkfold.") ? [[wire.replace("thinkfold.", ""), [z.custom(rule.accepts), rule.wanted]]] : [],
  ),
);
const THINKFOLD_FIELDS = { ...OPTION_FIELDS, ...OWN_FIELDS };

type Table = Record<string, readonly [z.ZodMiniType, string]>;
type Checked<Rules extends Table> = { [Name in keyof Rules]?: z.infer<Rules[Name][0]> };

export type RequestOf<Rules extends Table> = Omit<Checked<Rules>, "thinkfold"> & {
  thinkfold: Checked<typeof OWN_FIELDS> & Record<string, unknown>;
  /** The fields that thinkfold does not read. */
  others: Record<string, unknown>;
};

/** What the requests of all protocols have. Only a chat completion can ask for `n` choices. */
export type ClientRequest = RequestOf<typeof COMMON_FIELDS> & { n?: number };

/** Null stands for an absent field, as it does at OpenAI. So does a length of -1, as at llama.cpp and LM Studio. */
const isAbsent = (name: string, value: unknown): boolean => value === null || (name === "max_tokens" && value === -1);

function sortFields<Rules extends Table>(rules: Rules, given: Record<string, unknown>, prefix: string) {
  const known: Record<string, unknown> = {};
  const others: [string, unknown][] = [];
  for (const [name, value] of Object.entries(given)) {
    if (isAbsent(name, value)) continue;
    const rule = Object.hasOwn(rules, name) ? rules[name] : undefined;
    if (!rule) others.push([name, value]);
    else if (rule[0].safeParse(value).success) known[name] = value;
    else throw badField(prefix + name, `${prefix}${name} must be ${rule[1]}.`);
  }
  return { known: known as Checked<Rules>, others };
}

export function readFields<Rules extends Table & typeof COMMON_FIELDS>(
  rules: Rules,
  body: Record<string, unknown>,
): RequestOf<Rules> {
  const { known, others } = sortFields(rules, body, "");
  const { strategy, thinkfold = {} } = known as Checked<typeof COMMON_FIELDS>;
  const own = sortFields(THINKFOLD_FIELDS, thinkfold, "thinkfold.");
  const stray = own.others[0]?.[0];
  if (stray !== undefined) {
    const message = `thinkfold has no field ${quote(stray)}. ${suggestion(stray, Object.keys(THINKFOLD_FIELDS))}`;
    throw badField(`thinkfold.${stray.slice(0, 100)}`, message, "unknown_field");
  }
  if ((strategy ?? own.known.strategy) !== (own.known.strategy ?? strategy)) {
    throw badField("strategy", "strategy and thinkfold.strategy differ. Send one of them.");
  }
  return { ...known, thinkfold: own.known, others: Object.fromEntries(others) };
}

/** The outline of `messages`, which even a request that passes through must have. */
export function checkedMessages(messages: Record<string, unknown>[] | undefined): Record<string, unknown>[] {
  if (!messages) throw badField("messages", `messages is missing. Send ${FIELD.messages[1]}.`, "missing_field");
  for (const [index, { role, content = null }] of messages.entries()) {
    const at = `messages[${index}]`;
    if (typeof role !== "string") throw badField(`${at}.role`, `${at}.role must be a string, such as "user".`);
    if (content !== null && typeof content !== "string" && !Array.isArray(content)) {
      throw badField(`${at}.content`, `${at}.content must be a string or an array of parts.`);
    }
  }
  return messages;
}

/** Checks one part of a request, and names the innermost field that is wrong. */
export function parsePart<Value>(schema: z.ZodMiniType<Value>, value: unknown, at: string, wanted: string): Value {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const path = parsed.error.issues[0]?.path ?? [];
  const param = at + path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`)).join("");
  throw badField(param, `${param} is missing or wrong. ${wanted}`);
}
