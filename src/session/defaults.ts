// `--help` loads this file, so it imports types only.
import type { ModelTraits, Sampling } from "../runtime/model.js";
import { forAuto, type Policy } from "../strategies/auto/policy.js";

export const DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B";
/** Named to a user who may not want the default's download. */
export const SMALLER_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct";
export const DEFAULT_STRATEGY = "auto";

/** The default where a policy is given: the strategy that it is for. */
export function strategyUnder(policy: Policy): string {
  if (policy.cascade) return "cascade";
  return policy.labels && forAuto(policy) !== policy ? "direct" : DEFAULT_STRATEGY;
}

/** Long replies never match, so a vote over them would pay n times for the first. */
export const DEFAULT_LONG_REPLY_STRATEGY = "single";

/** For whatever the model's makers leave unsaid. */
export const DEFAULT_SAMPLING: Sampling = { temperature: 0.7, topP: 1, topK: 0, minP: 0 };

/** In any quantisation. It thinks only on request: on a CPU, a thought takes a minute. */
export function isDefaultModel(name: string): boolean {
  return name.split(":")[0]?.toLowerCase() === DEFAULT_MODEL.toLowerCase();
}

/** Examples cramp a stronger or a thinking model. */
export function wantsExamples({ parameters, thinking }: ModelTraits): boolean {
  return parameters !== undefined && parameters < 2.5e9 && thinking === undefined;
}

/** After terse examples, a reply that runs long has lost its way. */
export function defaultMaxTokens(thinks: boolean, terse: boolean, budget = 0): number {
  // Up to a quarter of the limit is kept for a forced answer, and the budget must fit in the rest.
  return Math.max(thinks ? 16_384 : terse ? 256 : 1024, Math.ceil(1.5 * budget));
}
