import type { AnswerFormat } from "./answer-type.js";
import { answerKey } from "./equivalence.js";
import { extractAnswer } from "./extract.js";
import { lastBox } from "./extractors/boxes.js";
import { ownWords } from "./extractors/reply.js";
import { lastValue, valuesIn } from "./extractors/values.js";
import { formatOfGold, goldAnswer, isName } from "./gold.js";
import { matchesGold } from "./math/compare.js";
import { valueKey } from "./math/key.js";
import { MAX_MATH_LENGTH } from "./math/normalize.js";
import type { Value } from "./math/value.js";
import { AMBIGUOUS_NUMBER } from "./reading/numerals.js";
import { readAnswer, type ShortType } from "./reading/read.js";

/** Extracts a response's answer and marks it. Without a format, the gold answer implies one. */
export function gradeResponse(
  response: string,
  gold: string,
  format?: AnswerFormat,
): { extracted: string | null; correct: boolean } {
  const expected = goldAnswer(gold, format);
  const resolved = format ?? formatOfGold(expected);
  const reply = ownWords(response).trim();
  // A title such as "Love is Blind" must not be shortened as if it were a sentence.
  if (resolved.type === "text" && matches(reply, expected, resolved)) return { extracted: reply, correct: true };
  const extracted = extractAnswer(resolved.type === "free" ? reply : response, resolved);
  // With no type named, only LaTeX shows that the conventions of maths hold.
  const isMaths = format ? format.type === "math" : lastBox(reply) !== undefined || /\\|\$.*\$/.test(gold);
  return { extracted, correct: extracted !== null && matches(extracted, expected, resolved, isMaths) };
}

/** Marks an answer that is already extracted. The order of the two matters; votes use `answerKey`. */
export function isCorrect(answer: string, gold: string, format?: AnswerFormat): boolean {
  const expected = goldAnswer(gold, format);
  const resolved = format ?? formatOfGold(expected);
  return matches(answer, expected, resolved, resolved.type === "math");
}

function matches(answer: string, gold: string, format: AnswerFormat, isMaths = false): boolean {
  if (answer.trim() === "" || gold.trim() === "") return false;
  const { type, guessed } = format;
  if (type === "number" || type === "math" || type === "text") return valuesMatch(answer, gold, type, isMaths);
  if (answerKey(answer, format) === answerKey(gold, format)) return true;
  return type === "free" && guessed === true && valuesMatch(answer, gold, "text", false);
}

/** In maths a list of solutions has no order, and a point is a decimal point. */
function valuesMatch(answer: string, gold: string, type: ShortType, isMaths: boolean): boolean {
  const spelled = (text: string, other: string): string => {
    const plain = withDecimalPoint(other.includes("£") ? text.replace(/\bpounds?$/, "GBP") : text, other);
    return isMaths ? plain.replace(AMBIGUOUS_NUMBER, "$&0") : plain;
  };
  // Contests write 73 as 073. A longer gold answer with a zero in front is a code.
  const isPadded = type !== "text" && /^(?:0\d\d?|[1-9]\d*|0)$/.test(gold);
  const unpadded = (text: string): string => (isPadded ? text.replace(/^0+(?=\d+$)/, "") : text);
  const read = (text: string, other: string): Value => readAnswer(unpadded(spelled(text, other)), type);
  const expected = read(gold, answer);
  if (expected.kind === "verbatim" && valueKey(read(folded(answer), gold)) === valueKey(read(folded(gold), answer)))
    return true;
  return [answer, withoutAside(answer), ...(type === "text" ? [] : valueOfSentence(answer, type))].some((text) => {
    const value = read(text, gold);
    if (valueKey(value) === valueKey(expected) && type === "text") return true;
    if (isName(gold) && value.kind === "amount" && !value.unit) return false;
    return matchesGold(value, isMaths && expected.kind === "list" ? { ...expected, isOrdered: false } : expected);
  });
}

/** Gold answers are often typed without accents, and an email address in other capitals. */
function folded(text: string): string {
  const plain = text
    .normalize("NFD")
    .replace(/(?<=[a-z])\p{M}+/giu, "")
    .normalize("NFC");
  return /^\S+@\S+$/.test(plain) ? plain.toLowerCase() : plain;
}

/** A gold value says what was asked for, so "Tom lost 9 cards" earns the mark for 9. */
function valueOfSentence(answer: string, type: ShortType): string[] {
  const isPlainSentence =
    /^\D+ \p{Ll}+ \W?\d/u.test(answer) && !/\b(?:not|or)\b|\b(?:than|of|minus) \W?\d|n['’]t\b/.test(answer);
  const value =
    isPlainSentence &&
    answer.length <= MAX_MATH_LENGTH &&
    valuesIn(answer, type).length === 1 &&
    lastValue(answer, type);
  return value ? [value] : [];
}

/** "5 (rounded up)", and the "at least" of a question that asks for the least. */
function withoutAside(answer: string): string {
  return answer.replace(/^\((\d+)\)$/, "$1").replace(/^at (?:least|most) |(?<=\S) \((?!or |not )[^()]{1,100}\)$/g, "");
}

/** In algebra "2,75" is a list of two, unless the other side shows that a decimal is meant. */
function withDecimalPoint(text: string, other: string): string {
  const isDecimalComma = /^-?\d{1,30},\d{1,30}$/.test(text) && !/^-?[1-9]\d{0,2},\d{3}$/.test(text);
  return isDecimalComma && /^-?\d{0,30}\.\d{1,30}$/.test(other) ? text.replace(",", ".") : text;
}
