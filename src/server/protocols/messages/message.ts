/** A result as a message of Anthropic's Messages API. */
import { type ModelUsage, sumUsage } from "../../../runtime/usage.js";
import { isObject, parseJson } from "../../../support/json-value.js";
import type { CompletionChoice } from "../../run-plans.js";
import type { ProtocolCall } from "../protocol.js";
import { billOf, details, modelNameOf, newId, partsOfReply, type ReplyPart } from "../reply-parts.js";

const STOP_REASONS = { stop: "end_turn", length: "max_tokens", tool_calls: "tool_use", content_filter: "refusal" };

/** This format has no place for arguments that are not a JSON object. The result has no answer then, and says why. */
export function callInput(written: string): object {
  const input = parseJson(written);
  return isObject(input) ? input : {};
}

export function contentBlockOf(part: ReplyPart): object {
  const { text } = part;
  if (part.kind === "call")
    return { type: "tool_use", id: part.id, name: part.name, input: callInput(text), caller: { type: "direct" } };
  if (part.kind !== "thinking") return { type: "text", text, citations: null };
  if (text === "" && part.packed) return { type: "redacted_thinking", data: part.packed };
  return { type: "thinking", thinking: text, signature: part.packed ?? "" };
}

/** Its `input_tokens` leaves out those that were read from the cache or written to it. */
export function messageCounts(usage: ModelUsage): object {
  const { promptTokens, cachedTokens, cacheWriteTokens, generatedTokens, reasoningTokens } = usage;
  return {
    input_tokens: Math.max(0, promptTokens - cachedTokens - cacheWriteTokens),
    cache_read_input_tokens: cachedTokens,
    cache_creation_input_tokens: cacheWriteTokens,
    output_tokens: generatedTokens,
    output_tokens_details: { thinking_tokens: reasoningTokens },
    server_tool_use: null,
  };
}

function stopReasonOf({ refusal, finish, stopString }: CompletionChoice): string {
  if (refusal) return "refusal";
  return finish === "stop" && stopString !== undefined ? "stop_sequence" : STOP_REASONS[finish];
}

export function messageEnding(choice?: CompletionChoice): object {
  const stop_reason = choice ? stopReasonOf(choice) : null;
  const stop_sequence = stop_reason === "stop_sequence" ? choice?.stopString : null;
  return { stop_reason, stop_sequence, stop_details: null, container: null };
}

/** Without a choice, it is the empty one that begins a stream. */
export function anthropicMessage(call: ProtocolCall, choice?: CompletionChoice): object {
  const counts = messageCounts(choice ? billOf([choice]) : sumUsage([]));
  return {
    id: newId("msg_"),
    type: "message",
    role: "assistant",
    model: modelNameOf(call),
    content: choice ? partsOfReply(choice).map(contentBlockOf) : [],
    ...messageEnding(choice),
    diagnostics: null,
    usage: { ...counts, cache_creation: null, inference_geo: null, service_tier: null, speed: null },
    thinkfold: choice && details([choice], call.request.thinkfold.candidates),
  };
}
