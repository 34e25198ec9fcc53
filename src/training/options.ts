import * as z from "zod/mini";
import type { GoldLists } from "../datasets/golds/gold.js";
import { type EvaluationEvent, GOLD_LISTS_RULE } from "../eval/options.js";
import type { ProgressEvent } from "../runtime/events.js";
import { between, checkAgainst, flag, type Rule, SOLVE_RULES, wholeNumber } from "../session/check.js";
import type { SolveOptions } from "../session/options.js";
import { InputError } from "../support/errors.js";
import { pick } from "../support/pick.js";
import { asFlag } from "../support/suggest.js";
import type { ModelSource } from "../verifiers/model-source.js";
import { SELECTIONS, type Selection, TRAINING_DEFAULTS } from "./defaults.js";
import { parseLabeller } from "./labelling/spec.js";

/** The options of `solve()` that shape the pool's samples and the rollouts. */
export const POOL_OPTIONS = ["temperature", "topP", "topK", "minP", "maxTokens", "examples", "thinking"] as const;

export interface TrainingOptions
  extends Partial<typeof TRAINING_DEFAULTS>,
    Pick<SolveOptions, (typeof POOL_OPTIONS)[number] | "encoding"> {
  /** The first trains the probe. The others label everything, for the chart. */
  labeller?: string[] | undefined;
  selection?: Selection | undefined;
  /** A count, or a share of the solutions such as `50%`. */
  labels?: string | undefined;
  labelTokens?: number | undefined;
  compare?: boolean | undefined;
  /** Affects only the test score, not the probe. */
  fitThreshold?: boolean | undefined;
  test?: string[] | undefined;
  /** Questions of each training file. */
  limit?: number | undefined;
  layers?: number[] | undefined;
  goldLists?: GoldLists | undefined;
}

export type TrainingEvent =
  ProgressEvent | EvaluationEvent | { type: "stage"; text: string; counted: "questions" | "solutions" };

/** What training needs from its caller. */
export interface TrainingContext {
  models: ModelSource;
  /** Names for `models`: what writes samples and rollouts, and the embedded model whose states are read, if another. */
  generator: string;
  backbone?: string | undefined;
  threads?: number | undefined;
  signal?: AbortSignal | undefined;
  onEvent?: ((event: TrainingEvent) => void) | undefined;
}

export type ResolvedTrainingOptions = TrainingOptions & typeof TRAINING_DEFAULTS;

const names: Rule = [z.array(z.string()), "a list of names"];
const isBudget = (text: string): boolean =>
  /^(\d{1,9}|\d{1,3}(\.\d+)?%)$/.test(text) &&
  Number.parseFloat(text) > 0 &&
  (!text.endsWith("%") || Number.parseFloat(text) <= 100);

const RULES: Record<keyof TrainingOptions, Rule> = {
  ...(pick(SOLVE_RULES, [...POOL_OPTIONS, "seed"]) as Pick<typeof SOLVE_RULES, (typeof POOL_OPTIONS)[number] | "seed">),
  encoding: SOLVE_RULES.encoding,
  labeller: names,
  test: names,
  goldLists: GOLD_LISTS_RULE,
  selection: [z.enum(SELECTIONS), `one of ${SELECTIONS.join(", ")}`],
  labels: [z.string().check(z.refine(isBudget)), "a count above 0, or a share up to 100%"],
  labelTokens: wholeNumber(1, 1e12),
  compare: flag,
  fitThreshold: flag,
  limit: wholeNumber(1, 1e9),
  layers: [
    z
      .array(z.int().check(z.gte(0), z.lte(9999)))
      .check(z.refine((all) => all.length <= 8 && new Set(all).size === all.length)),
    "up to 8 different layers, counted from 0, such as 17,24",
  ],
  samples: wholeNumber(1, 256),
  holdout: between(0, 0.9),
  heads: [z.int().check(z.gte(2), z.lte(256), z.multipleOf(2)), "an even number from 2 to 256"],
  diversity: between(0.001, 1000),
  deltaPred: between(0.5, 1),
  deltaStd: between(0, 1),
  randomShare: between(0, 1),
  seeds: wholeNumber(1, 100),
};

/** Needs no model and no data, so that a wrong call never waits for either. */
export function resolveTrainingOptions(options: TrainingOptions): ResolvedTrainingOptions {
  checkAgainst(RULES, options, asFlag);
  const { labeller = [], compare, selection, labels, labelTokens } = options;
  for (const spec of labeller) parseLabeller(spec);
  const conflicts: [boolean, string][] = [
    [labeller.length > 1 && !compare, "Only the first --labeller trains the probe. Add --compare, or give one."],
    [options.seeds !== undefined && !compare, "--seeds is for --compare. Add that, or use --seed."],
    [
      Boolean(compare) && (selection === "random" || selection === "all"),
      "--compare runs random and all beside an active --selection. Give active or diverse, or none.",
    ],
    [
      Boolean(compare) && labelTokens !== undefined,
      "--compare labels everything. Bound it by --limit, not --label-tokens.",
    ],
    [
      selection === "all" && (labels ?? labelTokens) !== undefined,
      "--selection all takes no budget. Drop one of the two.",
    ],
    [options.test !== undefined && options.holdout !== undefined, "--test replaces --holdout. Drop one of the two."],
  ];
  const conflict = conflicts.find(([applies]) => applies);
  if (conflict) throw new InputError("bad-option", conflict[1]);
  return {
    ...options,
    ...TRAINING_DEFAULTS,
    ...pick(options, Object.keys(TRAINING_DEFAULTS) as (keyof typeof TRAINING_DEFAULTS)[]),
  };
}

export function labelCount(budget: string, solutions: number): number {
  const amount = Number.parseFloat(budget);
  return Math.min(solutions, budget.endsWith("%") ? Math.ceil((solutions * amount) / 100) : amount);
}
