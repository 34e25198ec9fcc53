import type { EvaluationEvent } from "../eval/option-rows.js";
import { checkOptions } from "../options/row.js";
import type { ProgressEvent } from "../runtime/events.js";
import { InputError } from "../support/errors.js";
import { defined } from "../support/pick.js";
import { asFlag } from "../support/suggest.js";
import type { ModelSource } from "../verifiers/model-source.js";
import { parseLabeller } from "./labelling/spec.js";
import { TRAINING_DEFAULTS, TRAINING_ROWS, type TrainingOptions } from "./option-rows.js";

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

/** Needs no model and no data, so that a wrong call never waits for either. */
export function resolveTrainingOptions(options: TrainingOptions): ResolvedTrainingOptions {
  checkOptions(TRAINING_ROWS, options, asFlag);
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
  return { ...TRAINING_DEFAULTS, ...defined(options) } as ResolvedTrainingOptions;
}

export function labelCount(budget: string, solutions: number): number {
  const amount = Number.parseFloat(budget);
  return Math.min(solutions, budget.endsWith("%") ? Math.ceil((solutions * amount) / 100) : amount);
}
