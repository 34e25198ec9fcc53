/** What a label, or a part of one, has cost. */

import * as z from "zod/mini";
import type { Usage } from "../../runtime/usage.js";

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
    tokens: costs.reduce((sum, { tokens }) => sum + tokens, 0),
    promptTokens: costs.reduce((sum, { promptTokens }) => sum + promptTokens, 0),
    ...(costs.some(({ estimated }) => estimated) && { estimated: true }),
  };
}
