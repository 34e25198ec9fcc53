import type { SolveOptions } from "../../session/options/table.js";
import type { ResultCache } from "../../storage/result-cache.js";
import type { ModelSource } from "../../verifiers/model-source.js";
import type { POOL_OPTIONS } from "../option-rows.js";

export interface LabellerSettings {
  models: ModelSource;
  /** The model that writes rollouts, as a name for `models`. */
  generator: string;
  /** The options under which the solutions were sampled, so that rollouts match them. */
  solveOptions?: Pick<SolveOptions, (typeof POOL_OPTIONS)[number]> | undefined;
  /** Part of the labeller's id, so only runs with the same seed share cached labels. */
  seed: number;
  /** Caches each judge's reply and each prefix's rollouts, for resumed runs and for other labellers. */
  resultCache: ResultCache;
  signal?: AbortSignal | undefined;
}
