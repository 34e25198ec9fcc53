import type { Quantity } from "./quantity.js";
import type { Scalar } from "./scalar.js";

/** What an answer means. */
export type Value = Amount | Tuple | Collection | MatrixValue | Relation | Assignment | TimeOfDay | Day | Verbatim;

export interface Unit {
  /** Units of one thing, such as length or a currency, convert to each other. Empty where only `words` are known. */
  measures: string;
  size: Scalar;
  /** What else follows the number, as a text's key: "eggs", or "late" in "3 days late". */
  words?: string;
  isMoney?: boolean;
}

/** A number or formula. `quantity` is as written, before any conversion of its unit. */
export interface Amount {
  kind: "amount";
  quantity: Quantity;
  /** The digits, when it was written as one plain number. */
  literal?: string;
  /** It ended in a percent sign; `quantity` is the number before the sign. */
  percent?: boolean;
  /** The subscript of a numeral such as 52_8; `quantity` is the digits read in base ten. */
  base?: string;
  unit?: Unit;
  /** It is the sum of parts, as in "2 hours 30 minutes", so it has no one number. */
  isCompound?: boolean;
}

/** A point, vector, interval or ratio. "(1, 2)" may be a point or an interval, so one type serves both. */
export interface Tuple {
  kind: "tuple";
  /** The opening and closing bracket, or ":" for a ratio, "-" for a range and "@" for a date with a time. */
  brackets: string;
  items: readonly Value[];
  /** The variables, when it was written as "x = 1, y = 2". */
  names?: readonly string[];
}

/** A list is written without braces. */
export interface Collection {
  kind: "list" | "set" | "union";
  items: readonly Value[];
  /** Nothing shows that the list is a set. */
  isOrdered?: boolean;
}

export interface MatrixValue {
  kind: "matrix";
  rows: readonly (readonly Amount[])[];
}

/** One comparison with zero, scaled so that every rearrangement of it is the same. */
export interface Link {
  operator: "=" | "\\ne" | "<" | "<=";
  difference: Quantity;
}

export interface Relation {
  kind: "relation";
  links: readonly Link[];
  /** The right side of an equation. */
  result?: Value;
  /** The formula for y, when an equation can be solved for it. */
  curve?: Quantity;
  /** The intervals that an inequality in one unknown describes. */
  solution?: Value;
}

export interface Assignment {
  kind: "assignment";
  name: string;
  value: Value;
  /** The same statement as an equation, for "y = 2x + 1" against "2x - y + 1 = 0". */
  equation?: Relation;
}

export interface TimeOfDay {
  kind: "clock";
  hour: number;
  minute: number;
  meridiem?: "a" | "p";
  second?: number;
  zone?: string;
}

export interface Day {
  kind: "day";
  year?: number;
  month: number;
  day?: number;
  /** From 1 for Monday, where it was stated and the date does not confirm it. */
  weekday?: number;
  /** Present where day and month could be either way round, as in 03/04/2025. `month` is then the first number. */
  separator?: string;
}

/** Words, or a formula that could not be read. It equals only the same text, never a number inside it. */
export interface Verbatim {
  kind: "verbatim";
  text: string;
}

export const INFINITY: Verbatim = { kind: "verbatim", text: "∞" };
export const MINUS_INFINITY: Verbatim = { kind: "verbatim", text: "-∞" };

export function hourOfDay({ hour, meridiem }: TimeOfDay): number {
  return meridiem ? (hour % 12) + (meridiem === "p" ? 12 : 0) : hour;
}
