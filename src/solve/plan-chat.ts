/** From a whole conversation, as a server's client sends it, to a plan. */
import { InputError } from "../core/errors.js";
import type { Message, ReplySettings } from "../core/prompt.js";
import { lastQuestion } from "../task/chat.js";
import { checkPromptLength, checkSolveOptions } from "./check.js";
import type { SolveOptions } from "./options.js";
import { formatOf, type Plan, strategyOf } from "./plan.js";
import { rulesOf } from "./reply-rules.js";

/**
 * Like `plan`, for messages whose shape the caller has checked. Nothing of ours joins the prompt when there are tools
 * or a response format, when the last message is not the user's, or when the answer type is `free`.
 */
export function planChat(conversation: readonly Message[], reply: ReplySettings, options: SolveOptions): Plan {
  checkSolveOptions(options);
  if (conversation.length === 0) throw new InputError("bad-question", "There are no messages. Send at least one.");
  const system: Message[] = options.system ? [{ role: "system", content: options.system }] : [];
  const messages = [...system, ...conversation];
  checkPromptLength(messages);
  const rules = rulesOf(reply);
  const format = reply.responseFormat ? { type: "json" as const } : formatOf(lastQuestion(messages), options);
  const isBare = Boolean(reply.tools?.length || reply.responseFormat) || messages.at(-1)?.role !== "user";
  return { messages, format, strategy: strategyOf(format, options), options, reply, rules: isBare ? rules : undefined };
}
