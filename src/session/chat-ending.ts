/** How a conversation's result ends, for a client that expects one model's reply. */
import { randomUUID } from "node:crypto";
import type { ToolCall } from "../runtime/prompt.js";
import type { ReplyMetadata, Result } from "../runtime/result.js";
import { budgetOf } from "../strategies/spec.js";
import { isKept } from "../strategies/vote.js";
import { pick } from "../support/pick.js";
import type { Plan } from "./plan.js";

export interface ChatEnding extends Pick<ReplyMetadata, "refusal" | "annotations" | "extra" | "stopString"> {
  /** Where no reply was valid these are the first one's, whose faults the client can then report or repair. */
  toolCalls: readonly ToolCall[] | undefined;
  finish: "stop" | "length" | "tool_calls" | "content_filter";
}

export function endingOf(result: Result, { strategy, rules }: Plan): ChatEnding {
  const { answer, text, candidates, stopReason } = result;
  // A refusal and a call may both have no text.
  const shown = candidates.filter(
    (candidate) => isKept(candidate) && candidate.text === text && (answer === null) === (candidate.answer === null),
  );
  // A signature holds only for the calls that it came with.
  const winner: ReplyMetadata = shown.find(({ toolCalls }) => toolCalls === result.toolCalls) ?? shown[0] ?? {};
  const { filtered, ...metadata } = pick(winner, ["refusal", "filtered", "annotations", "extra", "stopString"]);
  const toolCalls = result.toolCalls ?? (answer === null ? shown[0]?.toolCalls : undefined);
  // A budget cuts by design, and calls or JSON that have won a vote are whole.
  const isWhole = answer !== null && Boolean(toolCalls || rules?.json || budgetOf(strategy) !== undefined);
  const metLimit =
    shown.length > 0
      ? shown.every(({ status }) => status !== "finished")
      : answer === null && stopReason.endsWith("-limit");
  const finish = metLimit && !isWhole ? "length" : toolCalls ? "tool_calls" : "stop";
  return { ...metadata, toolCalls, finish: filtered ? "content_filter" : finish };
}

/** A client needs an id to answer a call by, and an embedded model gives none. */
export const callIdOf = ({ id }: ToolCall): string => id || `call_${randomUUID().replaceAll("-", "").slice(0, 24)}`;
