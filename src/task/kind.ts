import type { AnswerFormat } from "../answers/answer-type.js";
import type { Task, TaskKind } from "../runtime/prompt.js";

const KINDS: Partial<Record<AnswerFormat["type"], TaskKind>> = {
  number: "maths",
  math: "maths",
  choice: "choice",
  code: "code",
};

/** A choice among numbers, as in AQuA, can be worked out by a program too. */
export function kindOfTask(
  format: AnswerFormat,
): Required<Pick<Task, "kind" | "calculable">> & Pick<Task, "choiceCount"> {
  const { type, choices, options = {} } = format;
  const kind = KINDS[type] ?? "text";
  const texts = Object.values(options);
  const numeric = texts.filter((text) => /\d/.test(text));
  const calculable = kind === "maths" || (kind === "choice" && 2 * numeric.length > texts.length);
  return { kind, calculable, choiceCount: choices?.length };
}
