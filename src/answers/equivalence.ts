import type { AnswerFormat } from "./answer-type.js";
import { choicesIn } from "./extractors/choice.js";
import { canonical, isDeeperThan, parseJson } from "./json-value.js";
import { valueKey } from "./math/key.js";
import { parseMath } from "./math/parse.js";
import { textKey } from "./text-key.js";

/** A value that is nested deeper votes as its text. */
const MAX_JSON_DEPTH = 101;

/** Two answers vote together exactly when their keys are equal. A key is for comparing, not for showing or storing. */
export function answerKey(answer: string, format: AnswerFormat): string {
  switch (format.type) {
    case "number":
    case "math":
      return valueKey(parseMath(answer));
    case "choice": {
      const [choice, another] = choicesIn(answer, format);
      return choice !== undefined && another === undefined ? choice : textKey(answer);
    }
    case "text":
      return textKey(answer);
    case "code":
      return codeKey(answer);
    case "json":
      return jsonKey(answer);
    case "free":
      return answer.replace(/\s+/g, " ").trim();
  }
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
