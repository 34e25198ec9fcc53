/** The types of a chat request's fields. Every request is held to these, whoever answers it. */

import * as z from "zod/mini";
import { isObject } from "../../support/json-value.js";
import { quote, suggestion } from "../../support/suggest.js";
import { badField } from "../api-error.js";
import { REQUEST_ROWS } from "../plan-request.js";

const text = [z.string(), "a string"] as const;
const flag = [z.boolean(), "true or false"] as const;
const number = [z.number(), "a number"] as const;
const count = [z.int().check(z.gte(1)), "a whole number of at least 1"] as const;
const integer = [z.number().check(z.refine(Number.isInteger)), "a whole number"] as const;
export const record = z.custom<Record<string, unknown>>(isObject);
const object = [record, "an object"] as const;

const CHAT_FIELDS = {
  model: [z.string().check(z.maxLength(1000)), "a model's id from /v1/models"],
  messages: [z.array(record).check(z.minLength(1)), "an array of one or more { role, content } objects"],
  stream: flag,
  stream_options: [
    z.looseObject({ include_usage: z.nullish(z.boolean()) }),
    "an object such as { include_usage: true }",
  ],
  n: count,
  max_tokens: count,
  max_completion_tokens: count,
  temperature: number,
  top_p: number,
  top_k: integer,
  min_p: number,
  seed: integer,
  stop: [z.union([z.string(), z.array(z.string())]), "a string or an array of strings"],
  logprobs: flag,
  top_logprobs: integer,
  tools: [z.array(record), "an array of tools"],
  tool_choice: [z.union([z.string(), record]), "a string or an object"],
  parallel_tool_calls: flag,
  response_format: object,
  reasoning_effort: text,
  strategy: [z.string(), 'a spec such as "cons@8", or "none"'],
  thinkfold: object,
} as const;

const OWN_FIELDS = { strategy: CHAT_FIELDS.strategy, verifier: text, candidates: flag, events: flag } as const;

/** The options that a request sets under `thinkfold`, by their names there. */
const OPTION_FIELDS: Table = Object.fromEntries(
  Object.values(REQUEST_ROWS).flatMap(({ wire, rule }) =>
    wire.startsWith("thinkfold.") ? [[wire.replace("thinkfold.", ""), [z.custom(rule.accepts), rule.wanted]]] : [],
  ),
);
const THINKFOLD_FIELDS = { ...OPTION_FIELDS, ...OWN_FIELDS };

type Table = Record<string, readonly [z.ZodMiniType, string]>;
type Checked<Rules extends Table> = { [Name in keyof Rules]?: z.infer<Rules[Name][0]> };

export interface ChatRequest extends Omit<Checked<typeof CHAT_FIELDS>, "thinkfold"> {
  messages: Record<string, unknown>[];
  thinkfold: Checked<typeof OWN_FIELDS> & Record<string, unknown>;
  /** The fields that thinkfold does not read. */
  others: Record<string, unknown>;
}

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

export function readRequest(body: Record<string, unknown>): ChatRequest {
  const { known, others } = sortFields(CHAT_FIELDS, body, "");
  const { messages, thinkfold = {} } = known;
  if (!messages) throw badField("messages", `messages is missing. Send ${CHAT_FIELDS.messages[1]}.`, "missing_field");
  for (const [index, { role, content = null }] of messages.entries()) {
    const at = `messages[${index}]`;
    if (typeof role !== "string") throw badField(`${at}.role`, `${at}.role must be a string, such as "user".`);
    if (content !== null && typeof content !== "string" && !Array.isArray(content)) {
      throw badField(`${at}.content`, `${at}.content must be a string or an array of parts.`);
    }
  }
  const own = sortFields(THINKFOLD_FIELDS, thinkfold, "thinkfold.");
  const stray = own.others[0]?.[0];
  if (stray !== undefined) {
    const message = `thinkfold has no field ${quote(stray)}. ${suggestion(stray, Object.keys(THINKFOLD_FIELDS))}`;
    throw badField(`thinkfold.${stray.slice(0, 100)}`, message, "unknown_field");
  }
  if ((known.strategy ?? own.known.strategy) !== (own.known.strategy ?? known.strategy)) {
    throw badField("strategy", "strategy and thinkfold.strategy differ. Send one of them.");
  }
  return { ...known, messages, thinkfold: own.known, others: Object.fromEntries(others) };
}

/** Checks one part of a request, and names the innermost field that is wrong. */
export function parsePart<Value>(schema: z.ZodMiniType<Value>, value: unknown, at: string, wanted: string): Value {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const path = parsed.error.issues[0]?.path ?? [];
  const param = at + path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`)).join("");
  throw badField(param, `${param} is missing or wrong. ${wanted}`);
}
