/** Results in the shapes of OpenAI's chat completions. */

import type { ToolCall } from "../../../runtime/prompt.js";
import { callIdOf } from "../../../session/chat-ending.js";
import type { CompletionChoice } from "../../run-plans.js";
import type { ProtocolCall } from "../protocol.js";
import { billOf, details, modelNameOf, newId, nowInSeconds } from "../reply-parts.js";

export function envelopeFor(call: ProtocolCall): object {
  return { id: newId("chatcmpl-"), created: nowInSeconds(), model: modelNameOf(call) };
}

export function wireCall(call: ToolCall): object {
  const { name, arguments: written, extra } = call;
  return { ...extra, id: callIdOf(call), type: "function", function: { name, arguments: written } };
}

export function wireUsage(choices: readonly CompletionChoice[]): object {
  const { promptTokens, generatedTokens, cachedTokens, cacheWriteTokens, reasoningTokens } = billOf(choices);
  return {
    prompt_tokens: promptTokens,
    completion_tokens: generatedTokens,
    total_tokens: promptTokens + generatedTokens,
    prompt_tokens_details: { cached_tokens: cachedTokens, cache_write_tokens: cacheWriteTokens },
    completion_tokens_details: { reasoning_tokens: reasoningTokens },
  };
}

export function completion(call: ProtocolCall, choices: readonly CompletionChoice[]): object {
  return {
    ...envelopeFor(call),
    object: "chat.completion",
    choices: choices.map(({ result: { text, thinking }, toolCalls, refusal, annotations, extra, finish }, index) => ({
      index,
      message: {
        ...extra,
        role: "assistant",
        content: (toolCalls || refusal) && text === "" ? null : text,
        refusal: refusal ?? null,
        annotations,
        reasoning_content: thinking,
        tool_calls: toolCalls?.map(wireCall),
      },
      logprobs: null,
      finish_reason: finish,
    })),
    usage: wireUsage(choices),
    thinkfold: details(choices, call.request.thinkfold.candidates),
  };
}
