/** Checks what a JavaScript caller gives besides options: the question, and what its own strategy returns. */

import * as z from "zod/mini";
import type { Message } from "../runtime/prompt.js";
import type { Outcome } from "../runtime/result.js";
import { InputError, ThinkfoldError } from "../support/errors.js";

export const MAX_PROMPT_CHARACTERS = 8_000_000;

export function checkPromptLength(messages: readonly Message[]): void {
  if (messages.reduce((sum, message) => sum + message.content.length, 0) <= MAX_PROMPT_CHARACTERS) return;
  throw new InputError(
    "prompt-too-long",
    `The prompt is over the limit of ${MAX_PROMPT_CHARACTERS} characters. Shorten it.`,
  );
}

const conversation = z.array(z.object({ role: z.enum(["system", "user", "assistant"]), content: z.string() }));

export function checkQuestion(question: unknown, system: string | undefined): Message[] {
  const bad = (message: string): InputError => new InputError("bad-question", message);
  const parsed = conversation.safeParse(
    typeof question === "string" ? [{ role: "user", content: question }] : question,
  );
  if (!parsed.success) {
    const index = parsed.error.issues[0]?.path[0];
    throw bad(
      typeof index === "number"
        ? `Message ${index} must have the role system, user or assistant, and a string as its content.`
        : "The question must be a string or an array of { role, content } messages.",
    );
  }
  const messages: Message[] = system ? [{ role: "system", content: system }, ...parsed.data] : parsed.data;
  checkPromptLength(messages);
  const last = parsed.data.at(-1);
  if (last && last.role !== "user") throw bad("The conversation must end with a user message: the question.");
  if (!last?.content.trim()) throw bad('The question is empty. Ask one, such as "What is 6 times 7?"');
  return messages;
}

const outcome = z.object({
  answer: z.nullable(z.string()),
  text: z.string(),
  confidence: z.nullish(z.number()),
  tally: z.optional(z.array(z.object({ answer: z.string(), count: z.number(), weight: z.number() }))),
  candidates: z.optional(z.array(z.object({ answer: z.nullable(z.string()), status: z.string() }))),
  warnings: z.optional(z.array(z.string())),
});

export function checkOutcome(returned: Outcome): Outcome {
  const parsed = outcome.safeParse(returned);
  if (parsed.success) return returned;
  const field = parsed.error.issues[0]?.path.join(".") || "value";
  throw new ThinkfoldError(
    "bad-strategy",
    `The strategy returned a wrong ${field}. Return { answer, text }, or what vote() gives.`,
  );
}
