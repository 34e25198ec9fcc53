import type { AnswerFormat } from "./answer-type.js";
import { answerKey } from "./equivalence.js";
import { extractAnswer } from "./extract.js";
import { plainText } from "./extractors/text.js";
import { formatOfGold, goldAnswer } from "./gold.js";
import { matchesGold } from "./math/compare.js";
import { parseMath } from "./math/parse.js";
import { textKey } from "./text-key.js";

/** Extracts a response's answer and marks it. Without a format, the gold answer implies one. */
export function gradeResponse(
  response: string,
  gold: string,
  format?: AnswerFormat,
): { extracted: string | null; correct: boolean } {
  const expected = goldAnswer(gold, format);
  const resolved = format ?? formatOfGold(expected);
  const reply = withoutThinking(response);
  // A title such as "Love is Blind" must not be shortened as if it were a sentence.
  if (resolved.type === "text" && matches(reply, expected, resolved)) return { extracted: reply.trim(), correct: true };
  const extracted = extractAnswer(reply, resolved);
  return { extracted, correct: extracted !== null && matches(extracted, expected, resolved) };
}

/** Marks an answer that is already extracted. The order of the two matters; votes use `answerKey`. */
export function isCorrect(answer: string, gold: string, format?: AnswerFormat): boolean {
  const expected = goldAnswer(gold, format);
  return matches(answer, expected, format ?? formatOfGold(expected));
}

function matches(answer: string, gold: string, format: AnswerFormat): boolean {
  if (answer.trim() === "" || gold.trim() === "") return false;
  if (format.type === "text") return textKey(plainText(answer)) === textKey(plainText(gold));
  if (format.type !== "number" && format.type !== "math") return answerKey(answer, format) === answerKey(gold, format);
  return matchesGold(parseMath(withDecimalPoint(answer, gold)), parseMath(withDecimalPoint(gold, answer)));
}

/** "2,75" is a list of two, unless the other side shows that a decimal is meant. */
function withDecimalPoint(text: string, other: string): string {
  const isDecimalComma = /^-?\d{1,30},\d{1,30}$/.test(text) && !/^-?[1-9]\d{0,2},\d{3}$/.test(text);
  return isDecimalComma && /^-?\d{0,30}\.\d{1,30}$/.test(other) ? text.replace(",", ".") : text;
}

/** Some chat templates open the thinking themselves, and thinking that never ends holds no answer. */
function withoutThinking(response: string): string {
  const pieces = response.split("</think>");
  const visible = pieces.map((piece, index) => {
    const open = piece.indexOf("<think>");
    if (open >= 0) return piece.slice(0, open);
    return index === pieces.length - 1 ? piece : "";
  });
  return visible.join("\n");
}
