/** What a policy says of a cascade. docs/cascade.md describes each field. */

import type { LabelCorrection } from "../labels/correction.js";
import type { Minimums, SignalWeights } from "./sureness.js";

export const MAX_STAGES = 8;

export interface Stage {
  /** Default: the model that the question was put to. */
  model?: string | undefined;
  strategy: string;
  /** For `direct`, before anything reads its answer. */
  labels?: LabelCorrection | undefined;
  /** The last stage has none, as it always answers. Any other without it is only compared with later ones. */
  accept?: Minimums | undefined;
  /** They give the signal `fitted`. */
  weights?: SignalWeights | undefined;
  /** They give the chance that its answer is right. */
  confidence?: SignalWeights | undefined;
}

export interface Cascade {
  stages: Stage[];
  /** An answer with a lower confidence is for a person to check. */
  reviewBelow?: number | undefined;
  /** What each stage's name for a model stood for when it was tuned. */
  models?: Record<string, string> | undefined;
  /** The kinds of answer that it was tuned on. Any other goes straight to the last stage. */
  tasks?: string[] | undefined;
  /** The options with which its questions were asked. They are the defaults under it. */
  settings?: Record<string, unknown> | undefined;
}

/** As `--match` and `serve` name one. */
export function stageName({ strategy, model }: Pick<Stage, "strategy" | "model">): string {
  return model === undefined ? strategy : `${strategy}/${model}`;
}

/** How many samples a spec votes over, if it does nothing else. A larger such vote counts a smaller one's samples. */
export function plainVoteSize(spec: string): number | undefined {
  const [, size] = /^cons@(\d+)$/.exec(spec) ?? [];
  return spec === "single" ? 1 : size === undefined ? undefined : Number(size);
}

export const plainVoteSpec = (size: number): string => (size === 1 ? "single" : `cons@${size}`);

/** The last of the earlier stages whose samples this one keeps. */
export function keptStage<Some extends Pick<Stage, "strategy" | "model">>(
  stage: Some,
  earlier: readonly Some[],
): Some | undefined {
  if (plainVoteSize(stage.strategy) === undefined) return undefined;
  return earlier.findLast(({ model, strategy }) => model === stage.model && plainVoteSize(strategy) !== undefined);
}

/** The name of the model whose answers it keeps, where it gives one. */
export const referenceModelOf = (cascade: Cascade | undefined): string | undefined => cascade?.stages.at(-1)?.model;

/** Whether a caller who names this model means the stage's. */
export function isStageModel({ models = {} }: Cascade, { model }: Pick<Stage, "model">, name: string): boolean {
  return model === undefined || model === name || (Object.hasOwn(models, model) && models[model] === name);
}
