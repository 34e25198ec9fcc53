import type { AnswerFormat } from "../../answers/answer-type.js";
import type { FieldRules } from "../../answers/schema/field-rules.js";
import type { AnswerSchema } from "../../answers/schema/read.js";
import { formatOfGolds } from "../../datasets/golds/format.js";
import type { ReplySettings, Task } from "../../runtime/prompt.js";
import { rulesOf } from "../../session/reply-rules.js";
import { chatTask } from "../../task/chat.js";
import { kindOfTask } from "../../task/kind.js";
import { buildTask } from "../../task/task.js";
import { typedTask } from "../../task/typed.js";
import type { Pool } from "./pool.js";

/** The type that it was asked with, else the one that its gold answers imply. `isGuessed` is for one that does not say. */
export function formatOfPool(pool: Pool, isGuessed = false): AnswerFormat {
  // With no gold answer either, the first sample's is the only sign of the type.
  if (!pool.format) return formatOfGolds(pool.answer ? pool : { answer: pool.samples[0]?.answer ?? "" });
  return { guessed: isGuessed && ["number", "math", "text"].includes(pool.format.type), ...pool.format };
}

/** What reads and compares a question's stored replies. Its prompt is never sent. `asIs` is as in a pool. */
export function readingTask(
  question: string,
  format: AnswerFormat,
  schema?: AnswerSchema,
  fields?: FieldRules,
  asIs?: ReplySettings,
): Task {
  const messages = [{ role: "user" as const, content: question }];
  if (asIs)
    return { ...chatTask(messages, { format, reply: asIs, rules: rulesOf(asIs), fields }), ...kindOfTask(format) };
  const task = schema ? typedTask(messages, schema, fields) : buildTask(messages, { format, examples: false, fields });
  return { ...task, ...kindOfTask(format) };
}
