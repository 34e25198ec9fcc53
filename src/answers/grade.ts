import type { AnswerFormat } from "./answer-type.js";
import { answerKey } from "./equivalence.js";
import { extractAnswer } from "./extract.js";

export function gradeResponse(
  response: string,
  gold: string,
  format: AnswerFormat = { type: "number" },
): { extracted: string | null; correct: boolean } {
  const extracted = extractAnswer(response, format);
  return { extracted, correct: extracted !== null && isCorrect(extracted, gold, format) };
}

export function isCorrect(answer: string, gold: string, format: AnswerFormat = { type: "number" }): boolean {
  return answerKey(answer, format) === answerKey(gold, format);
}
