/**
 * The options of a question, at every door. Those that only an evaluation or only a server has are rows of the same
 * kind, in eval/option-rows.ts and server/option-rows.ts. `--help` loads all three, so they import little.
 */

import { ANSWER_TYPES } from "../../answers/answer-type.js";
import { FIELD_RULE_WORDS, type FieldRules } from "../../answers/schema/field-rules.js";
import type { Schema } from "../../answers/schema/types.js";
import { namesIn, type OptionTable, type OptionValuesOf, rowsAt, rowsWith } from "../../options/row.js";
import {
  anyTest,
  arrayOf,
  BOOLEAN,
  between,
  isFunction,
  isListOf,
  isText,
  oneOf,
  POSITIVE,
  rule,
  STRING,
  wholeNumber,
} from "../../options/rules.js";
import type { Strategy } from "../../runtime/branch.js";
import type { ProgressEvent } from "../../runtime/events.js";
import { REASONING_EFFORTS } from "../../runtime/prompt.js";
import type { Prompts } from "../../strategies/correction/wording.js";
import type { PolicyFile } from "../../strategies/policy-content.js";
import { isObject } from "../../support/json-value.js";
import { ENCODING_NAMES, isEncoding } from "../../tables/decode-text.js";
import type { SearchFunction } from "../../tools/search/custom-search.js";
import { DEFAULT_MODEL, DEFAULT_STRATEGY } from "../defaults.js";
import type { ModelHandle, VerifierChoice } from "../handles.js";
import type { ModelChoice } from "../named-model.js";
import {
  ENGINE_ROWS,
  isModelChoice,
  PRICES,
  SAMPLING_HEADING,
  SAMPLING_ROWS,
  SERVER_ROWS,
  UNWRAPPED,
} from "./model-rows.js";

const COMMANDS = ["ask", "eval", "serve"] as const;
const SDK = ["provider", "middleware"] as const;
const ANSWERING = ["solve", ...COMMANDS, ...SDK] as const;
const EVERY_DOOR = [...ANSWERING, "replay"] as const;

const PROMPT = { scope: ANSWERING, group: "Prompt:", shapesSamples: true, isPerCall: true } as const;
const LIMIT = { scope: ANSWERING, group: "Limits:", isCeiling: true } as const;
const CORRECTION = { scope: ANSWERING, group: "Correction:" } as const;

export const MODEL_HELP = `a Hugging Face id, a .gguf file, a folder or a configured name (default: ${DEFAULT_MODEL})`;

const PATHS = rule<string | readonly string[]>("the path of a file or folder, or an array of them", (value) =>
  isListOf([value].flat(), isText),
);
const FIELD_WORDS = oneOf(FIELD_RULE_WORDS);

function isFieldRule(value: unknown): boolean {
  if (!isObject(value)) return FIELD_WORDS.accepts(value) || isFunction(value);
  const { tolerance, key } = value;
  return (
    Object.keys(value).length === 1 && (typeof key === "string" || between(0, Number.MAX_VALUE).accepts(tolerance))
  );
}

function parseEncoding(name: string): string {
  if (!isEncoding(name)) throw new Error(`Give ${ENCODING_NAMES}.`);
  return name;
}

export const OPTIONS = {
  /**
   * A Hugging Face id (`owner/name`, `owner/name:Q4_0`), a `.gguf` file, a model folder, or a model from
   * `loadModel()` or `scriptedModel()`. Default: SmolLM3-3B, a download of 6.2 GB on first use.
   * With `baseUrl`, that server's name for the model.
   */
  model: {
    rule: rule<string | ModelHandle>("a model's name or a loaded model", anyTest(isText, isObject)),
    scope: ["solve", "ask"],
    flag: "<model>",
    help: MODEL_HELP,
  },
  /** Other models that the strategy may call, by their names, through `run.on(name)`. */
  models: {
    rule: arrayOf<readonly ModelChoice[]>(
      "an array of names, loaded models or { name, model, prices }",
      isModelChoice,
      0,
    ),
    scope: ["solve", ...SDK],
  },
  /** A spec such as `cons@16`, or your own function. Default: `auto`, or `single` for the types `free` and `code`. */
  strategy: {
    rule: rule<string | Strategy>('a spec such as "cons@8" or a function', anyTest(STRING.accepts, isFunction)),
    scope: ["solve", "ask", ...SDK],
    flag: "<spec>",
    help: `name[@n][:key=value,...] (default: ${DEFAULT_STRATEGY}; single for long replies)`,
    isPerCall: true,
  },
  /** The path of a file that `thinkfold tune` wrote, or its parsed content. It decides the default strategy. */
  policy: {
    rule: rule<string | PolicyFile>("the path of a policy file, or its parsed content", anyTest(isText, isObject)),
    scope: EVERY_DOOR,
    flag: "<file>",
    help: "a file that tune wrote, or a cascade's stages",
  },
  /** For the search strategies: `self`, `judge:MODEL`, `prm:MODEL`, a probe's file, a module, or your function. */
  verifier: {
    rule: rule<VerifierChoice>(
      "a spec such as self, a function or a loaded verifier",
      anyTest(isText, isFunction, isObject),
    ),
    scope: ["solve", "ask", "eval", ...SDK],
    flag: "<verifier>",
    help: "scores samples, to weight a vote or pick steps: self (the model itself), judge:MODEL, prm:MODEL (a reward model), a .safetensors from verifier train, or a JavaScript module",
  },
  /** For a million tokens, and for the models that have none of their own. They give `usage.cost`. */
  prices: {
    rule: PRICES,
    scope: EVERY_DOOR,
    flag: "<prompt,generated>",
    help: "for a million tokens; a third is for a verifier, and cached= and cacheWrite= may follow",
  },
  schema: {
    rule: rule<Schema>("a zod schema, a Standard Schema or a JSON Schema", anyTest(isObject, isFunction)),
    scope: ["solve", "ask", "eval"],
    flag: "<file>",
    help: "a JSON Schema: the answer fits it, and each field has its own vote",
    shapesSamples: true,
  },
  /** For a structured reply: by a field's path, to ignore it or how to compare it. */
  fields: {
    rule: rule<FieldRules>(
      `an object with a rule for each field's path: ${FIELD_RULE_WORDS.map((word) => `"${word}"`).join(", ")}, {"tolerance": NUMBER} or {"key": NAME}`,
      (value) => isObject(value) && Object.values(value).every(isFieldRule),
    ),
    scope: ["solve", "ask", "eval", ...SDK],
    flag: "<rules>",
    help: 'how fields vote, as JSON or a JSON file: {"note": "ignore", "total": {"tolerance": 0.01}}',
    wire: "thinkfold.fields",
    isPerCall: true,
  },
  /** Your own extractor. Without `answerType`, the question is then sent untouched and answers vote as exact text. */
  extract: {
    rule: rule<(reply: string) => string | null | undefined>("a function", isFunction),
    scope: ["solve", ...SDK],
  },
  /** Of the text files that other options name. Default: UTF-8, or what a byte-order mark says. */
  encoding: {
    rule: rule<string>(ENCODING_NAMES, (value) => typeof value === "string" && isEncoding(value), parseEncoding),
    scope: EVERY_DOOR,
    help: "of the text files read, such as windows-1252 (default: UTF-8, or what a byte-order mark says)",
  },

  /** Sets the instruction, the extractor and the equivalence. Default: guessed from the question. */
  answerType: {
    ...PROMPT,
    scope: EVERY_DOOR,
    rule: oneOf(ANSWER_TYPES),
    flag: "<type>",
    help: "guessed when absent",
    wire: "thinkfold.answer_type",
  },
  /** The allowed answers: option letters or labels. Implies the answer type `choice`. */
  choices: {
    ...PROMPT,
    scope: EVERY_DOOR,
    rule: rule<readonly string[]>(
      "two or more different, non-empty choices",
      (value) => isListOf(value, isText, 2) && new Set(value).size === value.length,
      (text) => text.split(",").map((choice) => choice.trim()),
    ),
    flag: "<A,B>",
    help: "the allowed answers: letters or labels",
    wire: "thinkfold.choices",
  },
  system: {
    rule: STRING,
    scope: ["solve", ...COMMANDS],
    group: PROMPT.group,
    flag: "<text>",
    help: "a system prompt",
    shapesSamples: true,
  },
  /** Whether a thinking model thinks. Default: off for the default model, else the model's own habit. */
  thinking: {
    ...PROMPT,
    scope: UNWRAPPED,
    rule: BOOLEAN,
    flag: "<on|off>",
    help: "whether a thinking model thinks (default: off for the default model, else its own habit)",
    wire: "thinkfold.thinking",
  },
  /** For a chat template that reads it, as gpt-oss's does. */
  reasoningEffort: {
    ...PROMPT,
    scope: UNWRAPPED,
    rule: oneOf(REASONING_EFFORTS),
    flag: "<level>",
    help: "for a chat template that reads it",
    wire: "reasoning_effort",
  },
  /** Whether worked examples precede the question. Default: for a small model that does not think. */
  examples: {
    ...PROMPT,
    rule: BOOLEAN,
    flag: "<on|off>",
    help: "worked examples before the question (default: on for small models)",
  },

  /**
   * For one sample, a forced answer included. Default: 256 after examples, 16,384 with thinking, else 1,024; and
   * always enough for a budget and an answer after it.
   */
  maxTokens: {
    ...LIMIT,
    rule: wholeNumber(1, 1e9),
    help: "for one sample",
    helpAt: { serve: "for one sample; a request may ask for less" },
    wire: "max_tokens",
    shapesSamples: true,
  },
  /** For all that the question generates. Under a tight cap, samples run one after another. Default: none. */
  maxTotalTokens: {
    ...LIMIT,
    rule: wholeNumber(1, 1e12),
    help: "for all that a question generates",
    helpAt: { serve: "for all that a request generates" },
    wire: "thinkfold.max_total_tokens",
    isPerCall: true,
    shapesSamples: true,
  },
  /** For the question, loading aside. Reasoning ends early enough for answers to be forced. Default: none. */
  maxSeconds: {
    ...LIMIT,
    rule: POSITIVE,
    flag: "<s>",
    help: "for a question, loading aside",
    helpAt: { serve: "for a request, once it has left the queue" },
    wire: "thinkfold.max_seconds",
    isPerCall: true,
    shapesSamples: true,
  },
  /**
   * In the currency of `prices`: for the question, or in `evaluate()` for the whole evaluation. Each request's worst
   * case is reserved first. Default: none.
   */
  maxCost: {
    ...LIMIT,
    rule: POSITIVE,
    flag: "<amount>",
    help: "for the whole command, in the currency of --prices",
    helpAt: { serve: "for a request, in the currency of --prices" },
    wire: "thinkfold.max_cost",
    isPerCall: true,
  },

  ...SAMPLING_ROWS,
  /** Default: a random one, reported in the result. In `evaluate()` it is 0. */
  seed: {
    rule: wholeNumber(0, Number.MAX_SAFE_INTEGER),
    scope: EVERY_DOOR,
    group: SAMPLING_HEADING,
    help: "repeats a run (default: random; 0 with --input)",
    helpAt: {
      eval: "for the samples, --limit and the shuffles (default: 0)",
      replay: "for --limit and the shuffles (default: 0)",
      serve: "for a request that has none (default: random)",
    },
    wire: "seed",
  },

  /** Writes a correction's critiques, verdicts, check questions, queries and programs. Default: the model itself. */
  critic: {
    ...CORRECTION,
    rule: rule<ModelChoice>("a model's name, a loaded model or { name, model, baseUrl, prices }", isModelChoice),
    flag: "<model>",
    help: "writes the critiques and verdicts (default: the model itself)",
  },
  /** Files and folders of text to search. */
  corpus: {
    ...CORRECTION,
    rule: { ...PATHS, repeats: true },
    flag: "<path>",
    help: "a file or folder to search (default: the question's own context)",
  },
  /** Searches in place of the corpus: a function, or the path of a module whose default export is one. */
  search: {
    ...CORRECTION,
    rule: rule<SearchFunction | string>(
      "a function, or the path of a module that exports one",
      anyTest(isText, isFunction),
    ),
    flag: "<module>",
    help: "searches in its place: the default export maps a query to passages",
  },
  /** Your own correction templates, by name. */
  prompts: {
    ...CORRECTION,
    rule: rule<Prompts>("an object of templates, by name", isObject),
    flag: "<file>",
    help: "a JSON object of your own prompts, by name",
  },
  /** Runs model-written code unconfined where no sandbox works. */
  allowUnsandboxed: {
    rule: BOOLEAN,
    scope: ["solve", "ask", "eval", "replay"],
    help: "run model-written code unconfined where no sandbox works",
  },

  ...SERVER_ROWS,
  ...ENGINE_ROWS,

  /** Stops a download, a load or the generation. The call then rejects with the signal's reason. */
  signal: {
    rule: rule<AbortSignal>("an AbortSignal", (value) => value instanceof AbortSignal),
    scope: ["solve", "eval", "replay"],
  },
  /** Called for download progress and for every token, so keep it quick. */
  onEvent: { rule: rule<(event: ProgressEvent) => void>("a function", isFunction), scope: ["solve", ...SDK] },
} as const satisfies OptionTable;

export const SOLVE_ROWS = rowsAt(OPTIONS, "solve");

/** The options that shape a sample. */
export const SAMPLE_SETTINGS = namesIn(rowsWith(OPTIONS, "shapesSamples"));
export const CEILINGS = namesIn(rowsWith(OPTIONS, "isCeiling"));

export type Ceiling = (typeof CEILINGS)[number];

/** Every option of a question, whichever door it came through. */
export type AnyOptions = OptionValuesOf<typeof OPTIONS>;

/** An interface with a member of its own keeps its name in the compiler's messages. */
export interface SolveOptions extends Omit<OptionValuesOf<typeof SOLVE_ROWS>, "schema"> {
  signal?: AbortSignal | undefined;
}

/** Apart from `SolveOptions`, which promise an answer that is a string. */
export interface SchemaOptions<S extends Schema = Schema> extends SolveOptions {
  /** The answer is a value that fits it, voted on field by field. A zod schema, a Standard Schema or a JSON Schema. */
  schema: S;
}
