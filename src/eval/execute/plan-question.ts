import type { PosedQuestion } from "../../datasets/dataset.js";
import { posedMessages, requestMessages } from "../../datasets/posed.js";
import { type Plan, plan } from "../../session/plan.js";
import { planChat } from "../../session/plan-chat.js";
import type { Session } from "../../session/session.js";

/** A row that is a request is planned as `serve` plans one. `serve` has no schema of its own. */
export function planQuestion(asked: PosedQuestion, session: Session): Plan {
  if (!asked.request || session.schema) return plan(posedMessages(asked), session, asked);
  const { reply, answerType, choices } = asked.request;
  const own = (answerType ?? choices) ? { ...session, answerType, choices } : session;
  return planChat(requestMessages(asked), reply, own, asked.format);
}
