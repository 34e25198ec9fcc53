/** Text that no other sample will match, so that more samples would settle nothing. */
import { parseJson } from "../../answers/json-value.js";
import type { Task } from "../../core/prompt.js";
import type { FieldVote, Outcome } from "../../core/result.js";

/** Up to here a reply that is its own answer, such as a name or a label, may well be written twice. */
const LONGEST_LABEL = 40;

type Reply = Pick<Outcome, "answer" | "text" | "toolCalls">;

/** A reply that states no answer but itself. */
export function isProse(task: Task, { answer, text, toolCalls }: Reply): boolean {
  return !toolCalls && !task.prompt.responseFormat && answer === text && text.length > LONGEST_LABEL;
}

function holdsProse(value: unknown): boolean {
  if (typeof value === "string") return value.length > LONGEST_LABEL;
  return typeof value === "object" && value !== null && Object.values(value).some(holdsProse);
}

/** Such as a schema's field for the reasoning, or its list of steps. */
export function isProseField({ value, tally }: FieldVote): boolean {
  return tally.every(({ count }) => count === 1) && holdsProse(value);
}

function jsonIn(task: Task, { answer, toolCalls }: Reply): string[] {
  if (toolCalls) return toolCalls.map((call) => call.arguments);
  return task.prompt.responseFormat && answer !== null ? [answer] : [];
}

/** The answers in prose, and those in JSON or a call that hold some and were given only once. */
export function proseAnswers(task: Task, { candidates = [], tally = [] }: Outcome): Set<string | null> {
  const isLone = ({ answer }: Reply): boolean => tally.some((entry) => entry.count === 1 && entry.answer === answer);
  const wrapsProse = (reply: Reply): boolean =>
    jsonIn(task, reply).some((json) => isLone(reply) && holdsProse(parseJson(json)));
  return new Set(candidates.filter((reply) => isProse(task, reply) || wrapsProse(reply)).map(({ answer }) => answer));
}
