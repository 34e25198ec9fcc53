import type { Quantity } from "./quantity.js";

/** What a mathematical answer means. */
export type Value = Amount | Tuple | Collection | Matrix | Relation | Assignment | Clock | Verbatim;

/** A number or formula, without its unit. */
export interface Amount {
  kind: "amount";
  quantity: Quantity;
  /** The digits, when it was written as one plain number. */
  literal?: string;
  /** It ended in a percent sign; `quantity` is the number before the sign. */
  percent?: boolean;
  /** The subscript of a numeral such as 52_8; `quantity` is the digits read in base ten. */
  base?: string;
}

/** A point, vector, interval or ratio. "(1, 2)" may be a point or an interval, so one type serves both. */
export interface Tuple {
  kind: "tuple";
  /** The opening and closing bracket, or ":" for a ratio. */
  brackets: string;
  items: readonly Value[];
  /** The variables, when it was written as "x = 1, y = 2". */
  names?: readonly string[];
}

/** Items in no order. A list is a set written without braces. */
export interface Collection {
  kind: "list" | "set" | "union";
  items: readonly Value[];
}

export interface Matrix {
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

export interface Clock {
  kind: "clock";
  hour: number;
  minute: number;
  meridiem?: "a" | "p";
}

/** Words, or a formula that could not be read. It equals only the same text, never a number inside it. */
export interface Verbatim {
  kind: "verbatim";
  text: string;
}

export const INFINITY: Verbatim = { kind: "verbatim", text: "∞" };
export const MINUS_INFINITY: Verbatim = { kind: "verbatim", text: "-∞" };

export function hourOfDay({ hour, meridiem }: Clock): number {
  return meridiem ? (hour % 12) + (meridiem === "p" ? 12 : 0) : hour;
}
