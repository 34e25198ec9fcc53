/** What a user may say of each field of a structured reply. */

export const FIELD_RULE_WORDS = ["ignore", "exact", "text", "ordered", "unordered"] as const;

/** A method's parameters are bivariant, so the caller may declare the field's own type. */
type Comparison = { isSame(a: unknown, b: unknown): boolean }["isSame"];

export type FieldRule =
  | (typeof FIELD_RULE_WORDS)[number]
  /** Numbers that differ by at most this much are the same. */
  | { readonly tolerance: number }
  /** The items of a list are matched by this property. */
  | { readonly key: string }
  /** Whether two values are the same. */
  | Comparison;

/** By a field's path, such as `order.number` or `items[].qty`. A tool's arguments are under its name. */
export type FieldRules = Readonly<Record<string, FieldRule>>;
