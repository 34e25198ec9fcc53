import type { AnswerFormat } from "./answer-type.js";

/** The kind of answer that a question asks for. */
export function guessAnswerFormat(question: string): AnswerFormat {
  return { type: /\d/.test(question) ? "number" : "text" };
}
