import type { SolveOptions } from "../../session/options.js";
import type { ResultCache } from "../../storage/result-cache.js";
import type { ModelSource } from "../../verifiers/model-source.js";

/** The options that shape a rollout. They should be those under which the solutions were sampled. */
export const ROLLOUT_OPTIONS = [
  ...(["temperature", "topP", "topK", "minP", "maxTokens"] as const),
  ...(["system", "examples", "thinking", "reasoningEffort"] as const),
];

export interface LabellerSettings {
  models: ModelSource;
  /** The model that writes rollouts, as a name for `models`. */
  generator: string;
  solveOptions?: Pick<SolveOptions, (typeof ROLLOUT_OPTIONS)[number]> | undefined;
  /** It is part of the labeller's id: runs that are to share bought labels must share it. */
  seed: number;
  /** Keeps each judge's reply and each prefix's rollouts, which a stopped run and other labellers then have for free. */
  memory: ResultCache;
  signal?: AbortSignal | undefined;
}
