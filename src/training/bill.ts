/** What a label, or a part of one, has cost. */
import * as z from "zod/mini";
import { isLossWarning } from "../runtime/loss-warning.js";
import type { Usage } from "../runtime/result.js";

export const bill = z.object({
  /** Generated, by judges and rollouts. */
  tokens: z.number(),
  promptTokens: z.number(),
  /** A server did not give all the counts. */
  estimated: z.optional(z.boolean()),
});
export type TrainingBill = z.infer<typeof bill>;

export function billOf({ generatedTokens, promptTokens, estimated }: Usage): TrainingBill {
  return { tokens: generatedTokens, promptTokens, ...(estimated && { estimated }) };
}

/** From the warnings of a run in which an outage took a sample. */
export function whyLost(warnings: readonly string[]): string {
  return warnings.find(isLossWarning) ?? "A sample was lost.";
}

export function totalOf(bills: readonly TrainingBill[]): TrainingBill {
  return {
    tokens: bills.reduce((sum, { tokens }) => sum + tokens, 0),
    promptTokens: bills.reduce((sum, { promptTokens }) => sum + promptTokens, 0),
    ...(bills.some(({ estimated }) => estimated) && { estimated: true }),
  };
}
