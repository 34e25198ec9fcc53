import { canonical, isDeeperThan, parseJson } from "../support/json-value.js";
import type { AnswerFormat } from "./answer-type.js";
import { choicesIn, letterSet } from "./extractors/choice.js";
import { wordCount } from "./extractors/sentences.js";
import { MAX_WORDS } from "./extractors/text.js";
import { valueKey } from "./math/key.js";
import { asksForSet, isAskedUnit } from "./reading/question.js";
import { readAnswer, type ShortType } from "./reading/read.js";

/** A value that is nested deeper votes as its text. */
const MAX_JSON_DEPTH = 101;

/**
 * Two answers vote together exactly when their keys are equal. A key is for comparing, not for showing or storing.
 * With the `question`, the unit that it asks for may be left unsaid, and the solutions that it asks for have no order.
 */
export function answerKey(answer: string, format: AnswerFormat, question?: string): string {
  switch (format.type) {
    case "number":
    case "math":
    case "text":
      return shortKey(answer, format.type, question);
    case "choice":
      return choiceKey(answer, format);
    case "code":
      return codeKey(answer);
    case "json":
      return jsonKey(answer);
    case "free":
      return format.guessed ? unaskedKey(answer, question) : wordsKey(answer);
  }
}

function shortKey(answer: string, type: ShortType, question: string | undefined): string {
  const value = readAnswer(answer, type);
  if (question === undefined) return valueKey(value);
  if (value.kind === "amount" && isAskedUnit(value, question))
    return valueKey({ ...value, unit: undefined, percent: false });
  return valueKey(value.kind === "list" && asksForSet(question) ? { ...value, isOrdered: false } : value);
}

function choiceKey(answer: string, format: AnswerFormat): string {
  // With a guessed type the answer may be prose, which is not the option that it mentions.
  const [choice, another] = choicesIn(answer, format, { inProse: !format.guessed });
  if (choice !== undefined && another === undefined) return choice;
  return letterSet(answer)?.join() ?? shortKey(answer, "text", undefined);
}

function unaskedKey(answer: string, question: string | undefined): string {
  if (/^[[{]/.test(answer) && parseJson(answer) !== undefined) return jsonKey(answer);
  const isShort = !answer.includes("\n") && wordCount(answer) <= MAX_WORDS;
  return isShort ? shortKey(answer, "text", question) : wordsKey(answer);
}

function wordsKey(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

function codeKey(code: string): string {
  const lines = code.split("\n").map((line) => line.trimEnd());
  return lines.filter((line) => line !== "").join("\n");
}

function jsonKey(text: string): string {
  const value = parseJson(text);
  if (value === undefined || isDeeperThan(MAX_JSON_DEPTH, value)) return text.trim();
  // Parsing rounds long numbers, so their digits join the key.
  const longNumbers = text.match(/\d+/g)?.filter((digits) => digits.length > 15) ?? [];
  return [canonical(value), ...longNumbers.sort()].join(" ");
}
