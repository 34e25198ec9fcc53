/** From a whole conversation, as a server's client sends it, to a plan. */

import type { AnswerFormat } from "../answers/answer-type.js";
import type { Message, ReplySettings } from "../runtime/prompt.js";
import { checking, InputError } from "../support/errors.js";
import { isInstructed, lastQuestion } from "../task/chat.js";
import { underCascade, wasTunedInstructed } from "./cascade-settings.js";
import { checkPromptLength } from "./check.js";
import { formatOf, type Plan, strategyOf, systemOf } from "./plan.js";
import { checkChatFields, rulesOf } from "./reply-rules.js";
import type { Session } from "./session.js";

/**
 * Like `plan`, for messages whose shape the caller has checked. An instruction joins the prompt only for an answer type
 * that somebody named, and then not beside tools or a response format, or when the last message is not the user's.
 * `known` is the format that a dataset has found in the same way.
 */
export function planChat(
  conversation: readonly Message[],
  reply: ReplySettings,
  given: Session,
  known?: AnswerFormat,
): Plan {
  const session = underCascade(given);
  if (conversation.length === 0) throw new InputError("bad-question", "There are no messages. Send at least one.");
  const system: Message[] = session.system ? [{ role: "system", content: session.system }] : [];
  const messages = [...system, ...conversation];
  checkPromptLength(messages);
  const rules = rulesOf(reply);
  checking("fields", () => checkChatFields(session.fields, reply, rules));
  const format: AnswerFormat =
    known ?? (reply.responseFormat ? { type: "json" } : formatOf(lastQuestion(messages), session, systemOf(messages)));
  const strategy = strategyOf(format, session);
  const instructs = isInstructed(
    messages,
    reply,
    wasTunedInstructed(strategy, format) ? { type: format.type } : format,
  );
  return { messages, format, strategy, session, reply, rules: instructs ? undefined : rules, verbatim: true };
}
