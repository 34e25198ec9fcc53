import type { AnswerFormat } from "../../answers/answer-type.js";
import type { AnswerSchema } from "../../answers/schema/read.js";
import type { Task } from "../../core/prompt.js";
import { kindOfTask } from "../../task/kind.js";
import { buildTask } from "../../task/task.js";
import { typedTask } from "../../task/typed.js";

/** What reads and compares a question's stored replies. Its prompt is never sent. */
export function readingTask(question: string, format: AnswerFormat, schema?: AnswerSchema): Task {
  const messages = [{ role: "user" as const, content: question }];
  const task = schema ? typedTask(messages, schema) : buildTask(messages, { format, examples: false });
  return { ...task, ...kindOfTask(format) };
}
