import * as z from "zod/mini";
import { GOLD_LISTS } from "../datasets/golds/gold.js";
import type { DatasetOptions } from "../datasets/options.js";
import { checkScorerSpec } from "../datasets/scorers/spec.js";
import type { EngineOptions } from "../models/embedded/launch.js";
import type { ServerOptions } from "../models/remote/options.js";
import type { Strategy } from "../runtime/branch.js";
import type { ProgressEvent } from "../runtime/events.js";
import type { Prices } from "../runtime/limits/cost-budget.js";
import {
  between,
  checkAgainst,
  checkHasServer,
  checkSolveOptions,
  ENGINE_RULES,
  flag,
  modelChoice,
  type Rule,
  SERVER_RULES,
  SOLVE_RULES,
  type Spell,
  wholeNumber,
} from "../session/check.js";
import type { ModelHandle } from "../session/models.js";
import type { NamedModel } from "../session/named-model.js";
import { type AnyOptions, CORRECTION_OPTIONS, type CorrectionOptions, type SolveOptions } from "../session/options.js";
import { InputError } from "../support/errors.js";
import { pick } from "../support/pick.js";
import { parseShard } from "./plan/subset.js";

export type ModelChoice = string | ModelHandle | NamedModel;

export type EvaluationEvent =
  | Extract<ProgressEvent, { type: "fetch" | "download" | "convert" | "load" }>
  /** `worked` counts those of `done` that needed the model now, and were not read from the run folder. */
  | { type: "progress"; done: number; worked: number; total: number; generatedTokens: number };

/** What `eval` and `replay` share. */
export interface ComparisonOptions {
  /** Specs, which may sweep (`cons@1..16`), or your own functions. Default: `single`, `cons@4,8`, `adaptive@8` and `auto`. */
  strategies?: readonly (string | Strategy)[] | undefined;
  /** For `auto`: the path of a file that `thinkfold tune` wrote, or its parsed content. */
  policy?: SolveOptions["policy"];
  /** What each strategy's change is measured from. Default: `single`, or with a correction its `draft`. */
  baseline?: string | undefined;
  /** The loss, in points, that the verdict accepts for a cheaper strategy. Default: 2. */
  margin?: number | undefined;
  /** Orders in which each question's samples are drawn. 1 is the recorded order. Default: 32. */
  shuffles?: number | undefined;
  /** A seeded random subset of each dataset. */
  limit?: number | undefined;
  /** Default: 0. */
  seed?: number | undefined;
  /** A scorer's name or a module's path. Default: the dataset's own. */
  scorer?: string | undefined;
  /** For the models that have none of their own. */
  prices?: Prices | undefined;
  /** Runs model-written code unconfined where no sandbox works. */
  allowUnsandboxed?: boolean | undefined;
  /** Of the data, pools and corpus. Default: UTF-8, or what a byte-order mark says. */
  encoding?: string | undefined;
  /** The run folder: it keeps the samples and gets the report. Without it nothing is kept. */
  out?: string | undefined;
  signal?: AbortSignal | undefined;
  onEvent?: ((event: EvaluationEvent) => void) | undefined;
}

/** The options of `solve()` that shape a sample. A run folder holds to them. */
export const SAMPLING_OPTIONS = [
  ...(["system", "answerType", "choices", "schema", "examples", "thinking", "reasoningEffort"] as const),
  ...(["maxTokens", "maxTotalTokens", "maxSeconds", "temperature", "topP", "topK", "minP"] as const),
];
export type SampleSettings = Pick<AnyOptions, (typeof SAMPLING_OPTIONS)[number]>;
export type ColumnOptions = Pick<DatasetOptions, "questionColumn" | "answerColumn" | "idColumn" | "template">;

export interface EvaluateOptions
  extends ComparisonOptions,
    SampleSettings,
    ColumnOptions,
    Pick<DatasetOptions, "goldLists">,
    Omit<CorrectionOptions, "allowUnsandboxed">,
    EngineOptions,
    ServerOptions {
  verifier?: SolveOptions["verifier"];
  fields?: SolveOptions["fields"];
  /** For the whole evaluation. Questions that it leaves out count as failed, and a later run takes them up. */
  maxCost?: number | undefined;
  /** For each strategy on each question, as `maxCost` is in `solve()`. Every strategy then runs live. */
  maxQuestionCost?: number | undefined;
  /** With a correction: the samples for the plain vote that is set beside it at equal tokens. 0 makes none. Default: 8. */
  vote?: number | undefined;
  /** Default: the default model. */
  models?: readonly ModelChoice[] | undefined;
  /** Models that are only run greedily, to compare with. */
  references?: readonly ModelChoice[] | undefined;
  /** `I/N`: this machine's part of the questions. `thinkfold report` merges the folders. */
  shard?: string | undefined;
  /** Questions that run at once. Default: enough to fill a batch. */
  concurrency?: number | undefined;
}

export interface ReplayOptions extends ComparisonOptions, Pick<SolveOptions, "answerType" | "choices"> {
  /** Compares answers as strings and lets every string vote, as published replays do. */
  exact?: boolean | undefined;
  /** Whose recorded scores to use, by the name that `eval` was given. Default: the latest. */
  verifier?: string | undefined;
}

export const DEFAULTS = { seed: 0, margin: 2, shuffles: 32 };

const name = z.string().check(z.regex(/\S/));
const word: Rule = [name, "a non-empty string"];
export const GOLD_LISTS_RULE: Rule = [z.enum(GOLD_LISTS), GOLD_LISTS.join(" or ")];
const strategy = z.union([z.string(), z.custom((value) => typeof value === "function")]);

const models = z.array(modelChoice);

const COMPARISON_RULES: Record<keyof ComparisonOptions, Rule> = {
  ...pick(SOLVE_RULES, ["seed", "signal", "onEvent", "prices", "policy", "encoding"]),
  strategies: [z.array(strategy).check(z.minLength(1)), "a non-empty array of specs or functions"],
  baseline: word,
  margin: between(0, 100),
  shuffles: wholeNumber(1, 100_000),
  limit: wholeNumber(1, 1e9),
  scorer: word,
  allowUnsandboxed: flag,
  out: word,
};

const EVALUATE_RULES: Record<keyof EvaluateOptions, Rule> = {
  ...COMPARISON_RULES,
  ...pick(SOLVE_RULES, SAMPLING_OPTIONS),
  ...ENGINE_RULES,
  ...SERVER_RULES,
  ...pick(SOLVE_RULES, ["verifier", "fields", "maxCost", ...CORRECTION_OPTIONS]),
  goldLists: GOLD_LISTS_RULE,
  vote: wholeNumber(0, 256),
  maxQuestionCost: SOLVE_RULES.maxCost,
  ...{ questionColumn: word, answerColumn: word, idColumn: word, template: word, shard: word },
  models: [models.check(z.minLength(1)), "a non-empty array of names, loaded models or { name, model, prices, group }"],
  references: [models, "an array of names, loaded models or { name, model, prices, group }"],
  concurrency: wholeNumber(1, 256),
};

export function checkEvaluateOptions(options: EvaluateOptions, spell: Spell = String): void {
  checkAgainst(EVALUATE_RULES, options, spell);
  checkHasServer(options, spell);
  if (options.schema !== undefined) checkSolveOptions(pick(options, ["schema", "answerType", "choices"]), spell);
  if (options.scorer !== undefined) checkScorerSpec(options.scorer);
  checkSolveOptions(pick(options, ["prompts"]), spell);
  if (options.shard !== undefined) parseShard(options.shard);
}

export function checkReplayOptions(options: ReplayOptions, spell: Spell = String): void {
  checkAgainst(
    { ...COMPARISON_RULES, ...pick(SOLVE_RULES, ["answerType", "choices"]), exact: flag, verifier: word },
    options,
    spell,
  );
  if (options.scorer !== undefined) checkScorerSpec(options.scorer);
  if (options.exact && options.scorer !== undefined) {
    throw new InputError("bad-option", `${spell("exact")} is a scorer of its own. Drop it or ${spell("scorer")}.`);
  }
}
