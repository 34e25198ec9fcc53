/** The edge of the library: JavaScript callers have no types, so everything is checked here, once. */
import * as z from "zod/mini";
import { ANSWER_TYPES } from "../answers/answer-type.js";
import { FIELD_RULES } from "../answers/schema/field-rules.js";
import type { EngineOptions } from "../models/embedded/launch.js";
import { DEVICES } from "../models/embedded/native/packages.js";
import { DIALECT_NAMES, SERVER_OPTIONS, type ServerOptions } from "../models/remote/options.js";
import type { SamplingOptions } from "../runtime/model.js";
import { type Message, REASONING_EFFORTS } from "../runtime/prompt.js";
import type { Outcome } from "../runtime/result.js";
import { checkPrompts } from "../strategies/correction/wording.js";
import { InputError, ThinkfoldError } from "../support/errors.js";
import { quote, suggestion } from "../support/suggest.js";
import { ENCODING_NAMES, isEncoding } from "../tables/decode-text.js";
import type { AnyOptions, SolveOptions } from "./options.js";

/** A schema, and what it accepts in words. */
export type Rule = [z.ZodMiniType, string];

export const MAX_CHARACTERS = 8_000_000;

export const wholeNumber = (min: number, max: number): Rule => [
  z.int().check(z.gte(min), z.lte(max)),
  `a whole number from ${min} to ${max}`,
];
export const between = (min: number, max: number): Rule => [
  z.number().check(z.gte(min), z.lte(max)),
  `a number from ${min} to ${max}`,
];
const oneOf = (words: readonly string[]): Rule => [z.enum(words), `one of ${words.join(", ")}`];
const text = z.string().check(z.regex(/\S/));
const callable = z.custom((value) => typeof value === "function");
export const flag: Rule = [z.boolean(), "true or false"];

const positive: Rule = [z.number().check(z.gt(0)), "a number above 0"];
const seconds: Rule = [z.number().check(z.gt(0), z.lte(86_400)), "a number of seconds above 0 and at most 86400"];
const price = z.number().check(z.gte(0));
export const prices = z.strictObject({ prompt: price, generated: price, verifier: z.optional(price) });

/** A password in the URL would reach messages and stored runs. */
function isPlainUrl(text: string): boolean {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url !== undefined && /^https?:$/.test(url.protocol) && url.username === "" && url.password === "";
}

/** A wrong value of one of these may be a key, so no message repeats it. */
const NEVER_SHOWN = ["apiKey", "apiKeyEnv", "baseUrl"];

export const SERVER_RULES: Record<keyof ServerOptions, Rule> = {
  baseUrl: [
    z.string().check(z.refine(isPlainUrl)),
    "an http or https URL with no password, such as http://localhost:8000/v1",
  ],
  apiKey: [z.string().check(z.regex(/^\s*[!-~]*\s*$/)), "a key of printable ASCII characters"],
  apiKeyEnv: [z.string().check(z.regex(/^[A-Za-z_]\w*$/)), "the name of an environment variable, not the key itself"],
  dialect: [
    z.union([z.enum(DIALECT_NAMES), z.looseObject({ extends: z.optional(z.enum(DIALECT_NAMES)) })]),
    `one of ${DIALECT_NAMES.join(", ")}, or an object that extends one`,
  ],
  lensModel: [text, "an embedded model's name"],
  maxRequests: wholeNumber(1, 65_536),
  retries: wholeNumber(0, 100),
  timeout: seconds,
  idleTimeout: seconds,
};

const SAMPLING_RULES: Record<keyof SamplingOptions, Rule> = {
  temperature: between(0, 100),
  topP: [z.number().check(z.gt(0), z.lte(1)), "a number above 0 and at most 1"],
  topK: wholeNumber(0, 1e9),
  minP: between(0, 1),
};

const optional = (rules: Record<string, Rule>) =>
  Object.fromEntries(Object.entries(rules).map(([key, [schema]]) => [key, z.optional(schema)]));

/** What a named model may have besides its name. */
export const modelFields = {
  ...optional(SERVER_RULES),
  sampling: z.optional(z.strictObject(optional(SAMPLING_RULES))),
  prices: z.optional(prices),
  group: z.optional(text),
};
export const modelChoice = z.union([text, z.object({ name: text, ...modelFields })]);

export const SOLVE_RULES: Record<keyof AnyOptions, Rule> = {
  ...SERVER_RULES,
  ...SAMPLING_RULES,
  critic: [modelChoice, "a model's name, a loaded model or { name, model, baseUrl, prices }"],
  prompts: [z.record(z.string(), z.unknown()), "an object of templates, by name"],
  corpus: [z.union([text, z.array(text).check(z.minLength(1))]), "the path of a file or folder, or an array of them"],
  search: [z.union([text, callable]), "a function, or the path of a module that exports one"],
  allowUnsandboxed: flag,
  verifier: [z.union([text, callable, z.object({})]), "a spec such as self, a function or a loaded verifier"],
  prices: [prices, "prices for a million tokens, each at least 0: prompt, generated and, if you like, verifier"],
  maxCost: positive,
  model: [z.union([text, z.object({})]), "a model's name or a loaded model"],
  strategy: [z.union([z.string(), callable]), 'a spec such as "cons@8" or a function'],
  policy: [z.union([text, z.object({})]), "the path of a policy file, or its parsed content"],
  answerType: oneOf(ANSWER_TYPES),
  choices: [
    z.array(text).check(z.refine((all) => all.length >= 2 && new Set(all).size === all.length)),
    "two or more different, non-empty choices",
  ],
  schema: [z.union([z.object({}), callable]), "a zod schema, a Standard Schema or a JSON Schema"],
  fields: FIELD_RULES,
  encoding: [z.string().check(z.refine(isEncoding)), ENCODING_NAMES],
  extract: [callable, "a function"],
  system: [z.string(), "a string"],
  examples: flag,
  thinking: flag,
  reasoningEffort: oneOf(REASONING_EFFORTS),
  maxTokens: wholeNumber(1, 1e9),
  maxTotalTokens: wholeNumber(1, 1e12),
  maxSeconds: positive,
  seed: wholeNumber(0, Number.MAX_SAFE_INTEGER),
  signal: [z.instanceof(AbortSignal), "an AbortSignal"],
  onEvent: [callable, "a function"],
};

export const ENGINE_RULES: Record<keyof EngineOptions, Rule> = {
  device: oneOf(DEVICES),
  threads: wholeNumber(1, 512),
  cacheTokens: wholeNumber(256, 2 ** 24),
};

/** How a message names an option: the command line passes its own spelling. */
export type Spell = (option: string) => string;

export function checkAgainst(rules: Record<string, Rule>, options: unknown, spell: Spell): void {
  if (typeof options !== "object" || options === null || Array.isArray(options)) {
    throw new InputError("bad-option", "The options must be an object.");
  }
  const known = Object.keys(rules);
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue;
    const rule = known.includes(name) ? rules[name] : undefined;
    if (!rule) throw new InputError("bad-option", `There is no option ${quote(name)}. ${suggestion(name, known)}`);
    if (rule[0].safeParse(value).success) continue;
    const isShown = typeof value === "string" && !NEVER_SHOWN.includes(name);
    const shown = typeof value === "number" ? value : isShown ? quote(value) : undefined;
    throw new InputError(
      "bad-option",
      `${spell(name)} must be ${rule[1]}${shown === undefined ? "" : `, not ${shown}`}.`,
    );
  }
}

/** Refuses a server's setting that has no server to apply to. */
export function checkHasServer(options: ServerOptions, spell: Spell = String): void {
  const stray = options.baseUrl === undefined && SERVER_OPTIONS.find((name) => options[name] !== undefined);
  if (stray) throw new InputError("bad-option", `${spell(stray)} is for a remote model. Add ${spell("baseUrl")}.`);
}

export function checkServerOptions(options: ServerOptions, spell: Spell = String): void {
  checkAgainst(SERVER_RULES, options, spell);
  checkHasServer(options, spell);
}

export function checkHasPrices({ maxCost, prices }: Pick<SolveOptions, "maxCost" | "prices">, spell: Spell): void {
  if (maxCost === undefined || prices !== undefined) return;
  const fix = `Give ${spell("prices")} for a million tokens, or the model's prices in thinkfold.json.`;
  throw new InputError("bad-option", `${spell("maxCost")} needs to know what tokens cost. ${fix}`);
}

export function checkSolveOptions(options: AnyOptions, spell: Spell = String): void {
  checkAgainst(SOLVE_RULES, options, spell);
  checkHasServer(options, spell);
  checkHasPrices(options, spell);
  if (options.prompts) checkPrompts(options.prompts);
  if (options.baseUrl !== undefined && typeof options.model === "object") {
    throw new InputError("bad-option", "A loaded model takes no baseUrl. Give that to loadModel().");
  }
  const { schema, ...others } = options;
  const rival = (["choices", "extract", "answerType"] as const).find((name) => (others[name] ?? "json") !== "json");
  if (schema !== undefined && rival) {
    throw new InputError("bad-option", `${spell("schema")} does not go with ${spell(rival)}. Drop one.`);
  }
  const { choices, answerType = "choice" } = options;
  if (choices && answerType !== "choice") {
    throw new InputError(
      "bad-option",
      `${spell("choices")} needs the answer type choice, not ${answerType}. Drop one.`,
    );
  }
}

export function checkEngineOptions(options: EngineOptions, spell: Spell = String): void {
  checkAgainst(ENGINE_RULES, options, spell);
}

export function checkPromptLength(messages: readonly Message[]): void {
  if (messages.reduce((sum, message) => sum + message.content.length, 0) <= MAX_CHARACTERS) return;
  throw new InputError("prompt-too-long", `The prompt is over the limit of ${MAX_CHARACTERS} characters. Shorten it.`);
}

const conversation = z.array(z.object({ role: z.enum(["system", "user", "assistant"]), content: z.string() }));

export function checkQuestion(question: unknown, system: string | undefined): Message[] {
  const bad = (message: string): InputError => new InputError("bad-question", message);
  const parsed = conversation.safeParse(
    typeof question === "string" ? [{ role: "user", content: question }] : question,
  );
  if (!parsed.success) {
    const index = parsed.error.issues[0]?.path[0];
    throw bad(
      typeof index === "number"
        ? `Message ${index} must have the role system, user or assistant, and a string as its content.`
        : "The question must be a string or an array of { role, content } messages.",
    );
  }
  const messages: Message[] = system ? [{ role: "system", content: system }, ...parsed.data] : parsed.data;
  checkPromptLength(messages);
  const last = parsed.data.at(-1);
  if (last && last.role !== "user") throw bad("The conversation must end with a user message: the question.");
  if (!last?.content.trim()) throw bad('The question is empty. Ask one, such as "What is 6 times 7?"');
  return messages;
}

const outcome = z.object({
  answer: z.nullable(z.string()),
  text: z.string(),
  confidence: z.nullish(z.number()),
  tally: z.optional(z.array(z.object({ answer: z.string(), count: z.number(), weight: z.number() }))),
  candidates: z.optional(z.array(z.object({ answer: z.nullable(z.string()), status: z.string() }))),
  warnings: z.optional(z.array(z.string())),
});

export function checkOutcome(returned: Outcome): Outcome {
  const parsed = outcome.safeParse(returned);
  if (parsed.success) return returned;
  const field = parsed.error.issues[0]?.path.join(".") || "value";
  throw new ThinkfoldError(
    "bad-strategy",
    `The strategy returned a wrong ${field}. Return { answer, text }, or what vote() gives.`,
  );
}
