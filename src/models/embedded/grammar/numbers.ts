/** Decimal numbers within bounds, compared digit by digit as they are written. */
import { type Shape, valuesOf } from "../../../answers/schema/shapes.js";
import { type Automaton, ruleFor } from "./automaton.js";
import type { GrammarRules, Range } from "./gbnf.js";

/** A double keeps this many, so what is written is what is compared. A safe integer may have one more. */
const MAX_DIGITS = 15;

const KEYWORDS: [keyword: string, allows: (order: number) => boolean][] = [
  ["minimum", (order) => order >= 0],
  ["exclusiveMinimum", (order) => order > 0],
  ["maximum", (order) => order <= 0],
  ["exclusiveMaximum", (order) => order < 0],
];

interface Bound {
  value: number;
  whole: string;
  fraction: string;
  allows(order: number): boolean;
}

interface Written {
  sign: 1 | -1;
  whole: number;
  /** Digits after the point, once there is one. */
  fraction?: number;
  isZero: boolean;
  /** How its digits compare with each bound's, so far. */
  orders: number[];
}

function boundOf(value: number, allows: Bound["allows"]): Bound {
  const digits = Math.abs(value).toLocaleString("en-US", { useGrouping: false, maximumSignificantDigits: 21 });
  const [whole = "", fraction = ""] = digits.split(".");
  return { value, whole, fraction, allows };
}

function within(bounds: readonly Bound[], integer: boolean): Automaton<Written> {
  const wholeOrders = ({ whole, orders }: Written): number[] =>
    bounds.map((bound, index) => Math.sign(whole - bound.whole.length) || (orders[index] as number));
  const withDigit = (written: Written, digit: number): Written => {
    const { whole, fraction } = written;
    const orders = bounds.map((bound, index) => {
      const theirs = fraction === undefined ? bound.whole[whole] : bound.fraction[fraction];
      return written.orders[index] || Math.sign(digit - Number(theirs ?? 0));
    });
    const isZero = written.isZero && digit === 0;
    return {
      ...written,
      orders,
      isZero,
      ...(fraction === undefined ? { whole: whole + 1 } : { fraction: fraction + 1 }),
    };
  };
  return {
    start: { sign: 1, whole: 0, isZero: true, orders: bounds.map(() => 0) },
    moves(written) {
      const { sign, whole, fraction, isZero } = written;
      const moves: [Range, Written][] = [];
      const move = (character: string, next: Written): void =>
        void moves.push([[character.charCodeAt(0), character.charCodeAt(0)], next]);
      const hasRoom = whole + (fraction ?? 0) < MAX_DIGITS + Number(integer);
      if (whole === 0 && sign === 1) move("-", { ...written, sign: -1 });
      if (!integer && hasRoom && whole > 0 && fraction === undefined) {
        move(".", { ...written, fraction: 0, orders: wholeOrders(written) });
      }
      const isLeadingZero = isZero && whole === 1 && fraction === undefined;
      if (hasRoom && !isLeadingZero)
        for (let digit = 0; digit <= 9; digit++) move(`${digit}`, withDigit(written, digit));
      return moves;
    },
    accepts(written) {
      const { sign, whole, fraction, isZero } = written;
      if (whole === 0 || fraction === 0 || (isZero && sign === -1)) return false;
      const orders = fraction === undefined ? wholeOrders(written) : written.orders;
      return bounds.every((bound, index) => {
        const bySize = orders[index] || (bound.fraction.length > (fraction ?? 0) ? -1 : 0);
        return bound.allows(sign === (bound.value < 0 ? -1 : 1) ? sign * bySize : sign);
      });
    },
  };
}

/** The limits that a shape sets on a number, which make a key for its rule. */
export function numberLimits(shape: Shape): (number | undefined)[] {
  return KEYWORDS.map(([keyword], index) => {
    const values = valuesOf<number>(shape, keyword);
    return values.length === 0 ? undefined : (index < 2 ? Math.max : Math.min)(...values);
  });
}

/** Undefined where the bounds leave no such number. */
export function numberRule(limits: (number | undefined)[], integer: boolean, rules: GrammarRules): string | undefined {
  const bounds = KEYWORDS.flatMap(([, allows], index) => {
    const value = limits[index];
    return value === undefined ? [] : [boundOf(value, allows)];
  });
  if (!integer && bounds.length === 0) return "number";
  const safe = Number.MAX_SAFE_INTEGER;
  const safely = [boundOf(-safe, (order) => order >= 0), boundOf(safe, (order) => order <= 0)];
  const rule = ruleFor(within(integer ? [...bounds, ...safely] : bounds, integer), rules);
  // An exponent changes no sign, but could cross any other bound.
  return rule && !integer && bounds.every(({ value }) => value === 0) ? `${rule} exponent?` : rule;
}
