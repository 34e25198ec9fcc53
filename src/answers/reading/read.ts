/** Reads what kind of thing an answer is from the answer itself. */
import { MAX_MATH_LENGTH } from "../math/normalize.js";
import { parseMath } from "../math/parse.js";
import { constantOf } from "../math/quantity.js";
import { hasProse } from "../math/tokens.js";
import type { Amount, Value } from "../math/value.js";
import { looksLiteral, textKey } from "../text-key.js";
import { readMoment } from "./calendar.js";
import { readMeasure } from "./measure.js";
import { AMBIGUOUS_NUMBER } from "./numerals.js";
import { asciiDigits, plainText, typedForm } from "./spelling.js";
import { currencyOf } from "./units.js";

/** The type settles only what the answer leaves open, such as whether `2m` is a length or a product. */
export type ShortType = "number" | "math" | "text";

const MAX_VALUE_LENGTH = 120;

/** Digits that are no sum: a telephone number, a version, a date with a short year, or an accountant's minus. */
const CODE =
  /^(?:\+?(?:\(\d{1,5}\) ?|\d{1,5}[ .-]){2,}\d+|\+\d{1,3} [\d ()-]{6,}|\d+([-./:])\d+(?:\1\d+)+|\d+[-/]0\d+|0\d+[-/ ]\d+|\(\p{Sc}?\d+(?:,\d{3})*(?:\.\d+)?\))$/u;
/** Outside algebra, these are a part number, a size, a padded number, a word or a grade. */
const LABEL =
  /^(?:(?![\d.]+e[-+]?\d+$)(?=.*(?:[A-Z]|\d[a-z]+\d|^[a-z]+-?\d))[A-Za-z\d][\w./#+-]*|0\d+|\d+(?: ?[x×] ?\d+)+|[a-z]+[+-]?)$/;
const LABEL_IN_ALGEBRA = /^(?:[A-Z][A-Z\d]+|[A-Z]+-\d{3,}|[a-z]{2,}\d{2,}|\d+(?:x\d+)+)$/;
const SURE_FORMULA = /\\(?:[dt]?frac|sqrt|pi|times|cdot)(?![a-z])|[√π]|^[-\d .×*]+\^\{?-?\d+\}?$/;
/** A name before it, joining words, and a unit after it. With any other words it is a sentence. */
const WORDS_OF_FORMULA =
  /^(?:[A-Za-z]+ ){1,3}(?==)|\b(?:and|or|times|plus|all real numbers)\b|(?<=[\d)}π]|pi)(?: [a-z]+){1,4}$/g;

const MAX_RECENT = 256;
/** Most samples of a question give one answer, and each is read when it is found and at every count. */
const recent = new Map<string, Value>();

/** It never fails: an identifier, or anything else that is not understood, equals only the same text. */
export function readAnswer(answer: string, type: ShortType): Value {
  if (answer.length > MAX_MATH_LENGTH) return asText(answer);
  const key = `${type} ${answer}`;
  const value = recent.get(key) ?? readUncached(answer, type);
  if (recent.size === MAX_RECENT) recent.clear();
  recent.set(key, value);
  return value;
}

function readUncached(answer: string, type: ShortType): Value {
  // Most answers are whole numbers.
  if (/^[1-9]\d{0,14}$/.test(answer)) return parseMath(answer);
  const typed = typedForm(answer);
  const isCode = CODE.test(typed) && !(type === "math" && /^\d+(?::\d+)+$|^\([\d,.]+\)$/.test(typed));
  const isPadded = type !== "math" && /^0\d+$/.test(typed);
  const value = isPadded ? undefined : (readValue(typed, type) ?? (isCode ? undefined : readList(typed, type)));
  if (value) return value;
  return (!isCode && mayBeFormula(answer, typed, type) && readFormula(answer, typed)) || asText(answer);
}

function asText(answer: string): Value {
  const text = plainText(answer);
  // A label such as in_progress is words all the same.
  const isLiteral = looksLiteral(text) && !/^[a-z_]+$/i.test(text);
  return { kind: "verbatim", text: isLiteral ? text.replace(/ ?([^\p{L}\p{N} ]) ?/gu, "$1") : textKey(text) };
}

/** A number, quantity, date, time or range, in its typed form. */
export function readValue(typed: string, type: ShortType): Value | undefined {
  if (typed.length > MAX_VALUE_LENGTH) return undefined;
  return readSingle(typed, type) ?? readRange(typed, type);
}

function readSingle(typed: string, type: ShortType): Value | undefined {
  const moment = readMoment(typed);
  if (moment) return moment;
  // In algebra "2,5" is two roots.
  if (type === "math" && /^-?\d+,(?:\d\d?|\d{4,})$/.test(typed)) return undefined;
  // A product's name, such as "3M Tape", must not depend on its case.
  if (type === "text" && /^[\d.]+ ?[a-z] \p{L}{2}\D*$/iu.test(typed)) return undefined;
  const amount = readMeasure(typed, type === "math");
  if (!amount || type !== "text") return amount;
  // In text, 3.10 may be a version and 120/80 a blood pressure, and no digit is put down to rounding.
  return !amount.unit && !amount.percent && isSpelledOddly(typed, amount)
    ? undefined
    : { ...amount, literal: undefined };
}

function isSpelledOddly(typed: string, amount: Amount): boolean {
  const bottom = /\/(\d+)$/.exec(typed)?.[1];
  if (bottom) return bottom !== String(constantOf(amount.quantity)?.exact?.denominator);
  return /^\d\d?\.[1-3]0$/.test(typed);
}

function readRange(typed: string, type: ShortType): Value | undefined {
  const text = typed.replace(/^between (.+) and /i, "$1 to ").replace(/^from /i, "");
  for (const { 0: joint, index } of [...text.matchAll(/ (?:to|until|through) |(?<=[^ -]) ?- ?/gi)].slice(0, 6)) {
    const ends = [text.slice(0, index), text.slice(index + joint.length)];
    // In algebra "1 - 1/3" is a difference.
    if (ends.some((end) => /^0\d+$/.test(end) || (type === "math" && /^\d+\/\d+$/.test(end)))) continue;
    const items = ends.flatMap((end) => readSingle(end, type) ?? []);
    if (items.length === 2) return { kind: "tuple", brackets: "-", items };
  }
  return undefined;
}

/** Values in the order written. Those joined by "or" have none. */
function readList(typed: string, type: ShortType): Value | undefined {
  const isBare = /^-?\d+(?:,-?\d+)+$/.test(typed);
  const parts = typed.split(isBare ? "," : /,? (?:and|or) |[,;] |[、;]/);
  if (parts.length < 2 || (type === "math" && !hasProse(typed) && !/\p{Sc}/u.test(typed))) return undefined;
  const items = parts.flatMap((part) => (/^0\d+$/.test(part) ? [] : (readValue(part, type) ?? [])));
  return items.length === parts.length ? { kind: "list", items, isOrdered: !typed.includes(" or ") } : undefined;
}

function mayBeFormula(answer: string, typed: string, type: ShortType): boolean {
  if (type === "text") return SURE_FORMULA.test(typed) && !typed.includes("=") && !hasProse(answer);
  if (AMBIGUOUS_NUMBER.test(typed) && !/[\\^]/.test(typed)) return false;
  if (/^-?\d+(?:st|nd|rd|th)$/.test(typed)) return true;
  const isLabel = type === "number" ? LABEL.test(typed) && !/^\d*pi$/.test(typed) : LABEL_IN_ALGEBRA.test(typed);
  return !isLabel && !hasProse(answer.replace(WORDS_OF_FORMULA, " "));
}

function readFormula(answer: string, typed: string): Value | undefined {
  const value = parseMath(asciiDigits(answer));
  if (value.kind === "verbatim") return /[\\^]/.test(typed) || /∞/.test(value.text) ? value : undefined;
  // The parser of formulas knows no currencies, and takes a short unit for variables.
  const result = typed.includes("=") ? readValue(typed.slice(typed.lastIndexOf("=") + 1).trim(), "math") : undefined;
  const sign = /(?![$])\p{Sc}|\\\$/u.exec(answer)?.[0].at(-1) ?? (answer.split("$").length === 2 ? "$" : undefined);
  if (value.kind === "assignment" && result) return { ...value, value: result };
  if (value.kind !== "amount") return value;
  return result ?? (sign && !value.unit ? { ...value, unit: currencyOf(sign) } : value);
}
