/** What a labeller is, and what its labels cost. Stored labels call the generated tokens `tokens`. */

import * as z from "zod/mini";
import type { Usage } from "../../runtime/usage.js";
import type { SolveOptions } from "../../session/options/table.js";
import { sum } from "../../stats/mean.js";
import type { ResultCache } from "../../storage/result-cache.js";
import type { ModelSource } from "../../verifiers/model-source.js";
import type { SolutionRecord } from "../data/solution.js";
import type { POOL_OPTIONS } from "../option-rows.js";

export const labelCost = z.object({
  /** Generated, by judges and rollouts. */
  tokens: z.number(),
  promptTokens: z.number(),
  /** A server did not give all the counts. */
  estimated: z.optional(z.boolean()),
});
export type LabelCost = z.infer<typeof labelCost>;

export function labelCostOf({ generatedTokens, promptTokens, estimated }: Usage): LabelCost {
  return { tokens: generatedTokens, promptTokens, ...(estimated && { estimated }) };
}

/** The cause of a sample's loss to an outage, taken from the run's warnings. */
export function whyLost(warnings: readonly string[]): string {
  return warnings[0] ?? "A sample was lost.";
}

export function totalCostOf(costs: readonly LabelCost[]): LabelCost {
  return {
    tokens: sum(costs.map(({ tokens }) => tokens)),
    promptTokens: sum(costs.map(({ promptTokens }) => promptTokens)),
    ...(costs.some(({ estimated }) => estimated) && { estimated: true }),
  };
}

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

/** The first wrong step from 0, or -1 for none. `wrong` says only that the final answer is. */
export type SolutionVerdict = number | "wrong";

export interface StepLabel extends LabelCost {
  /** Null: it was paid for and gave nothing, as when a judge's reply cannot be read or two labellers disagree. */
  verdict: SolutionVerdict | null;
}

export interface Labeller {
  /** The cache key of its labels. It changes with any setting that affects them. */
  readonly id: string;
  /** What its budget and its chart count. Existing labels and outcomes cost no tokens, and none are invented. */
  readonly unit: "tokens" | "labels";
  /** Throws if the solution lacks a field that this labeller needs. Spends no tokens. */
  check(solution: SolutionRecord): void;
  /** The most tokens that one label can take. It is reserved from the budget first. */
  maxTokens(solution: SolutionRecord): number;
  /** Rejects on an outage, so that a failure is never cached as a label. */
  label(solution: SolutionRecord): Promise<StepLabel>;
}
