/** The options that only an evaluation has. The others are in session/options/table.ts. */

import { GOLD_LISTS } from "../datasets/golds/gold.js";
import { SCORERS } from "../datasets/scorers/names.js";
import { type OptionTable, type OptionValuesOf, rowsAt } from "../options/row.js";
import { arrayOf, BOOLEAN, between, isFunction, oneOf, POSITIVE, rule, TEXT, wholeNumber } from "../options/rules.js";
import type { Strategy } from "../runtime/branch.js";
import type { ProgressEvent } from "../runtime/events.js";
import type { ModelChoice } from "../session/named-model.js";
import { isModelChoice } from "../session/options/model-rows.js";
import { MODEL_HELP, OPTIONS } from "../session/options/table.js";

export const EVAL_DEFAULTS = { seed: 0, margin: 2, shuffles: 32, vote: 8 };

export type EvaluationEvent =
  | Extract<ProgressEvent, { type: "fetch" | "download" | "convert" | "load" }>
  /** `worked` counts those of `done` that needed the model now, and were not read from the run folder. */
  | { type: "progress"; done: number; worked: number; total: number; generatedTokens: number };

const BOTH = ["eval", "replay"] as const;
const DATA = { scope: ["eval", "ask"], group: "Data:", rule: TEXT } as const;
const MODELS = "names, loaded models or { name, model, prices, group }";

export const EVAL_OPTIONS = {
  /** Default: the default model. */
  models: {
    rule: arrayOf<readonly ModelChoice[]>(`a non-empty array of ${MODELS}`, isModelChoice),
    scope: ["eval"],
    flagName: "--model",
    flag: "<model>",
    help: MODEL_HELP,
  },
  /** Models that are only run greedily, to compare with. */
  references: {
    rule: arrayOf<readonly ModelChoice[]>(`an array of ${MODELS}`, isModelChoice, 0),
    scope: ["eval"],
    flagName: "--reference",
    flag: "<model>",
    help: "a model to compare with, run greedily only",
  },
  /** Specs, which may sweep (`cons@1..16`), or your own functions. Default: `single`, `cons@4,8`, `adaptive@8` and `auto`. */
  strategies: {
    rule: arrayOf<readonly (string | Strategy)[]>(
      "a non-empty array of specs or functions",
      OPTIONS.strategy.rule.accepts,
    ),
    scope: BOTH,
    flagName: "--strategy",
    flag: "<spec>",
    help: "may sweep: cons@1..16, budget@64,128 (default: single, cons@4,8, adaptive@8, auto)",
  },
  /** `[STRATEGY/]MODEL`: the reference whose answers are to be kept. Gold answers become optional. */
  match: {
    rule: TEXT,
    scope: BOTH,
    flag: "<[strategy/]model>",
    help: "measure agreement with its answers; gold answers become optional",
  },
  /** What each strategy's change is measured from. Default: `single`, or with a correction its `draft`. */
  baseline: {
    rule: TEXT,
    scope: BOTH,
    flag: "<spec>",
    help: "what each change is measured from (default: single, or a correction's draft)",
  },
  /** The loss, in points, that the verdict accepts for a cheaper strategy. Default: 2. */
  margin: {
    rule: between(0, 100),
    scope: BOTH,
    flag: "<points>",
    help: `the loss that the verdict accepts for a cheaper strategy (default: ${EVAL_DEFAULTS.margin})`,
  },
  /** A seeded random subset of each dataset. */
  limit: { rule: wholeNumber(1, 1e9), scope: BOTH, help: "a seeded random subset of each dataset" },
  /** Orders in which each question's samples are drawn. 1 is the recorded order. Default: 32. */
  shuffles: {
    rule: wholeNumber(1, 100_000),
    scope: BOTH,
    help: `orders of each question's samples; 1 is the recorded one (default: ${EVAL_DEFAULTS.shuffles})`,
  },
  /** A scorer's name or a module's path. Default: the dataset's own. */
  scorer: {
    rule: TEXT,
    scope: BOTH,
    flag: "<scorer>",
    help: `${SCORERS.join(", ")}, or a JavaScript module (default: the dataset's own)`,
  },
  /** The run folder: it keeps the samples and gets the report. Without it nothing is kept. */
  out: {
    rule: TEXT,
    scope: BOTH,
    flag: "<folder>",
    help: "keeps the samples and gets the report (default: thinkfold-runs/DATA)",
    helpAt: { replay: "also write a report there" },
  },
  /** `I/N`: this machine's part of the questions. `thinkfold report` merges the folders. */
  shard: {
    rule: TEXT,
    scope: ["eval"],
    flag: "<I/N>",
    help: "run one of N parts of the questions; report merges them",
  },
  /** For each strategy on each question, as `maxCost` is in `solve()`. Every strategy then runs live. */
  maxQuestionCost: {
    rule: POSITIVE,
    scope: ["eval"],
    group: OPTIONS.maxCost.group,
    flag: "<amount>",
    help: "for each strategy on each question; all then run live",
  },
  /** With a correction: the samples for the plain vote that is set beside it at equal tokens. 0 makes none. Default: 8. */
  vote: {
    rule: wholeNumber(0, 256),
    scope: ["eval"],
    group: OPTIONS.critic.group,
    help: `samples for the plain vote that is set beside a correction; 0 makes none (default: ${EVAL_DEFAULTS.vote})`,
  },
  /** Whose recorded scores to use, by the name that `eval` was given. Default: the latest. */
  verifier: {
    rule: TEXT,
    scope: ["replay"],
    help: "whose recorded scores to use, where a run has several (default: the latest)",
  },
  /** Compares answers as strings and lets every string vote, as published replays do. */
  exact: {
    rule: BOOLEAN,
    scope: ["replay"],
    help: "compare answers as strings and let every string vote, as published replays do",
  },

  /** Default: the column with a usual name, such as `question` or `prompt`. */
  questionColumn: { ...DATA, help: "default: found by its usual names" },
  /** Default: the column with a usual name, such as `answer` or `target`. */
  answerColumn: { ...DATA, scope: ["eval"], help: "default: found by its usual names" },
  /** Default: the column `id`, else a hash of each question. */
  idColumn: { ...DATA, help: "default: id, else a hash of the question" },
  /** The column of each question's images, for a remote model. */
  imageColumn: { ...DATA, help: "each question's images, for a remote model: paths, data URLs or Parquet's own" },
  /** The question's text, with `{column}` places. */
  template: { ...DATA, flag: "<text>", help: "the question's text, with {column} places" },
  /** What a list in the answer column means. Default: it is judged from the list and its question. */
  goldLists: {
    ...DATA,
    scope: ["eval"],
    rule: oneOf(GOLD_LISTS),
    flag: "<meaning>",
    help: "in a list of gold answers any item is right, or the whole list",
  },
  /** Questions that run at once. Default: enough to fill a batch. */
  concurrency: { ...DATA, rule: wholeNumber(1, 256), help: "questions at once (default: enough to fill a batch)" },

  onEvent: { rule: rule<(event: EvaluationEvent) => void>("a function", isFunction), scope: BOTH },
} as const satisfies OptionTable;

export const EVAL_ROWS = { ...rowsAt(EVAL_OPTIONS, "eval"), ...rowsAt(OPTIONS, "eval") };
export const REPLAY_ROWS = { ...rowsAt(EVAL_OPTIONS, "replay"), ...rowsAt(OPTIONS, "replay") };
/** What `ask` takes for a file of questions. */
export const ASK_INPUT_ROWS = rowsAt(EVAL_OPTIONS, "ask");

export interface EvaluateOptions extends OptionValuesOf<typeof EVAL_ROWS> {
  signal?: AbortSignal | undefined;
}
export interface ReplayOptions extends OptionValuesOf<typeof REPLAY_ROWS> {}
