import { MAX_MATH_LENGTH } from "../math/normalize.js";
import { parseMath } from "../math/parse.js";
import { constantOf } from "../math/quantity.js";
import { formatRational } from "../math/rational.js";
import type { Amount } from "../math/value.js";
import { findMath } from "./math.js";

/** A clean number where the reply states one; otherwise what it states, and never a number from inside that. */
export function extractNumber(reply: string): string | null {
  const stated = findMath(reply, "number");
  if (stated === null || stated.length > MAX_MATH_LENGTH) return stated;
  const isList = /(?:, |\band\b|\bor\b).*=/.test(stated) && parseMath(stated).kind !== "amount";
  const result = (isList ? stated : (stated.split(/(?<![<>!])=|≈|\\approx/).at(-1) ?? ""))
    .trim()
    .replace(/^(\W{0,2}[\d,.]{1,40})(?:m[²³]?|[gsL])$/, "$1")
    .replace(/^(-?(?:0|\d{4,30})),(\d{1,30})$|^(-?\d{1,3}),(\d\d)$/, "$1$3.$2$4");
  const value = parseMath(result);
  return (value.kind === "amount" ? cleanForm(value, result) : undefined) ?? (result || null);
}

function cleanForm(amount: Amount, written: string): string | undefined {
  const value = constantOf(amount.quantity);
  if (!value?.exact || amount.base) return undefined;
  const sign = amount.percent ? "%" : "";
  if (value.exact.denominator === 1n) return formatRational(value.exact) + sign;
  if (amount.literal) return amount.literal.replace(/^(-?)0*\./, "$10.").replace(/0{1,40}$/, "") + sign;
  const decimal = String(value.re);
  const isShortDecimal = /\.\d/.test(written) && /^-?\d{1,6}\.\d{1,5}$/.test(decimal);
  return (isShortDecimal ? decimal : formatRational(value.exact)) + sign;
}
