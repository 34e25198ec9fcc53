/** What a user may say of each field of a structured reply. */
import * as z from "zod/mini";

const WORDS = ["ignore", "exact", "text", "ordered", "unordered"] as const;

/** A method's parameters are bivariant, so the caller may declare the field's own type. */
type Comparison = { isSame(a: unknown, b: unknown): boolean }["isSame"];

export type FieldRule =
  | (typeof WORDS)[number]
  /** Numbers that differ by at most this much are the same. */
  | { readonly tolerance: number }
  /** The items of a list are matched by this property. */
  | { readonly key: string }
  /** Whether two values are the same. */
  | Comparison;

/** By a field's path, such as `order.number` or `items[].qty`. A tool's arguments are under its name. */
export type FieldRules = Readonly<Record<string, FieldRule>>;

const rule = z.union([
  z.enum(WORDS),
  z.strictObject({ tolerance: z.number().check(z.gte(0)) }),
  z.strictObject({ key: z.string() }),
  z.custom((value) => typeof value === "function"),
]);

/** The option's check, and what it accepts in words. */
export const FIELD_RULES: [z.ZodMiniType, string] = [
  z.record(z.string(), rule),
  `an object with a rule for each field's path: ${WORDS.map((word) => `"${word}"`).join(", ")}, {"tolerance": NUMBER} or {"key": NAME}`,
];
