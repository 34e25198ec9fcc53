/** What a user may say of each field of a structured reply. */
import * as z from "zod/mini";

const WORDS = ["ignore", "exact"] as const;

export type FieldRule = (typeof WORDS)[number];

/** By a field's path, such as `order.number`. */
export type FieldRules = Readonly<Record<string, FieldRule>>;

/** The option's check, and what it accepts in words. */
export const FIELD_RULES: [z.ZodMiniType, string] = [
  z.record(z.string(), z.enum(WORDS)),
  `an object with one of ${WORDS.join(", ")} for each field's path`,
];
