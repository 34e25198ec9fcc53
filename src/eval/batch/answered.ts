import * as z from "zod/mini";
import type { Result } from "../../runtime/result.js";

/** What is stored of a row's result. */
export const answered = z.object({
  answer: z.nullable(z.string()),
  confidence: z.nullable(z.number()),
  fields: z.optional(
    z.record(z.string(), z.object({ value: z.optional(z.unknown()), confidence: z.nullable(z.number()) })),
  ),
  text: z.string(),
  tokens: z.number(),
  stopReason: z.string(),
  /** These two only from a cascade. */
  model: z.optional(z.string()),
  needsReview: z.optional(z.boolean()),
});
export type Answered = z.infer<typeof answered>;

export function answeredBy(result: Result): Answered {
  const { answer, confidence, fields, text, usage, stopReason, stage, model, needsReview } = result;
  const votes = Object.entries(fields ?? {}).map(([path, { value, confidence }]) => [path, { value, confidence }]);
  return {
    answer,
    confidence,
    fields: fields && Object.fromEntries(votes),
    text,
    tokens: usage.generatedTokens,
    stopReason,
    ...(stage !== undefined && { model, needsReview }),
  };
}
