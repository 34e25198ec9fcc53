/** Writes a plain number in one way. Whatever says more than a number stays as it was written. */
import { constantOf } from "./math/quantity.js";
import { formatRational } from "./math/rational.js";
import type { Amount } from "./math/value.js";
import { isAskedUnit } from "./reading/question.js";
import { readAnswer } from "./reading/read.js";

/** These read as one number, but may be a list, a ratio, a place in a race or a telephone number. */
const KEPT = /^[+[(<]|^\d+,\d\d?$|\d (?!000)\d{3}|:|\d(?:st|nd|rd|th)$|°|deg|^\d+\/\d+$/;

/** `1250` for "1,250" and `-5` for "negative 5". With the question, also `18` for "18 eggs" where it asks for eggs. */
export function cleanNumber(answer: string, question?: string): string {
  const value = readAnswer(answer, "number");
  if (value.kind !== "amount" || KEPT.test(answer)) return answer;
  if (value.unit && (question === undefined || !isAskedUnit(value, question))) return answer;
  const digits = digitsOf(value, answer);
  return digits === undefined ? answer : digits + (value.percent ? "%" : "");
}

function digitsOf(amount: Amount, written: string): string | undefined {
  const value = constantOf(amount.quantity);
  if (!value?.exact || amount.base) return undefined;
  if (value.exact.denominator === 1n) return formatRational(value.exact);
  if (amount.literal) return amount.literal.replace(/^(-?)0*\./, "$10.").replace(/0{1,40}$/, "");
  const decimal = String(value.re);
  const isShortDecimal = /\.\d/.test(written) && /^-?\d{1,6}\.\d{1,5}$/.test(decimal);
  return isShortDecimal ? decimal : formatRational(value.exact);
}
