import type { AnswerFormat } from "./answer-type.js";

/** Two answers vote together exactly when their keys are equal. */
export function answerKey(answer: string, format: AnswerFormat): string {
  return format.type === "free" ? answer.trim() : answer.trim().toLowerCase();
}
