/** Checks what a JavaScript caller gives besides options: the question, and what its own strategy returns. */

import * as z from "zod/mini";
import type { Message } from "../runtime/prompt.js";
import type { Outcome } from "../runtime/result.js";
import { InputError, ThinkfoldError } from "../support/errors.js";
import { ImageFault, imageBytes, imageUrlOf } from "../support/images.js";
import type { OpenModel } from "./models.js";

export const MAX_PROMPT_CHARACTERS = 8_000_000;

export function checkPromptLength(messages: readonly Message[]): void {
  if (messages.reduce((sum, message) => sum + message.content.length, 0) <= MAX_PROMPT_CHARACTERS) return;
  throw new InputError(
    "prompt-too-long",
    `The prompt is over the limit of ${MAX_PROMPT_CHARACTERS} characters. Shorten it.`,
  );
}

/** Before any download. A model that is loaded already refuses for itself. */
export function checkReadImages(models: readonly OpenModel[]): void {
  const embedded = models.find(({ isEmbedded }) => isEmbedded);
  if (!embedded) return;
  const fix = "Leave the images out, or give the baseUrl (--base-url) of a server whose model takes them.";
  throw new InputError(
    "bad-question",
    `${embedded.name} would run on the embedded engine, which reads text only. ${fix}`,
  );
}

const part = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("image"), image: z.union([z.string(), z.instanceof(Uint8Array)]) }),
  z.object({ type: z.literal("image_url"), image_url: z.object({ url: z.string(), detail: z.optional(z.string()) }) }),
]);
const givenMessage = z.object({
  role: z.enum(["system", "user", "assistant"]),
  content: z.union([z.string(), z.array(part)]),
});
const conversation = z.array(givenMessage);
const bad = (message: string): InputError => new InputError("bad-question", message);

function withAttachments({ role, content }: z.infer<typeof givenMessage>, index: number): Message {
  if (typeof content === "string") return { role, content };
  const attachments = content.flatMap((one) => {
    if (one.type === "text") return [];
    if (role !== "user") throw bad(`Message ${index} has an image, and only a user's may. Move it to one.`);
    const { url: image, ...settings } = one.type === "image" ? { url: one.image } : one.image_url;
    try {
      return { type: "image_url", image_url: { url: imageUrlOf(imageBytes(image)), ...settings } };
    } catch (error) {
      throw error instanceof ImageFault ? bad(`An image of message ${index} ${error.message}`) : error;
    }
  });
  const text = content.flatMap((one) => (one.type === "text" ? one.text : [])).join("\n");
  return { role, content: text, ...(attachments.length > 0 && { attachments }) };
}

export function checkQuestion(question: unknown, system: string | undefined): Message[] {
  const parsed = conversation.safeParse(
    typeof question === "string" ? [{ role: "user", content: question }] : question,
  );
  if (!parsed.success) {
    const index = parsed.error.issues[0]?.path[0];
    throw bad(
      typeof index === "number"
        ? `Message ${index} must have the role system, user or assistant, and as its content a string or an array of text and image parts.`
        : "The question must be a string or an array of { role, content } messages.",
    );
  }
  const given = parsed.data.map(withAttachments);
  const messages: Message[] = system ? [{ role: "system", content: system }, ...given] : given;
  checkPromptLength(messages);
  const last = given.at(-1);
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
