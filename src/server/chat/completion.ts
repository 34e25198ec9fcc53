/** Results in the shapes of OpenAI's chat completions. */

import { randomUUID } from "node:crypto";
import type { ToolCall } from "../../runtime/prompt.js";
import { sumUsage } from "../../runtime/usage.js";
import { callIdOf } from "../../session/chat-ending.js";
import type { CompletionChoice } from "../run-plans.js";

export interface Envelope {
  id: string;
  created: number;
  model: string;
}

export function envelopeFor(model: string): Envelope {
  return { id: `chatcmpl-${randomUUID().replaceAll("-", "")}`, created: Math.floor(Date.now() / 1000), model };
}

export function wireCall(call: ToolCall): object {
  return { id: callIdOf(call), type: "function", function: { name: call.name, arguments: call.arguments } };
}

/** What a verifier read is prompt to whoever pays for it. */
export function wireUsage(choices: readonly CompletionChoice[]): object {
  const { promptTokens, verifierTokens, generatedTokens, cachedTokens } = sumUsage(
    choices.map(({ result }) => result.usage),
  );
  return {
    prompt_tokens: promptTokens + verifierTokens,
    completion_tokens: generatedTokens,
    total_tokens: promptTokens + verifierTokens + generatedTokens,
    prompt_tokens_details: { cached_tokens: cachedTokens },
  };
}

/** The `thinkfold` field: the first choice's result without what the message holds, and any other choices' under it. */
export function details(choices: readonly CompletionChoice[], withCandidates = false): object {
  const [first, ...others] = choices.map(({ result: { text, thinking, toolCalls, candidates, ...rest } }) =>
    withCandidates ? { ...rest, candidates } : rest,
  );
  return others.length > 0 ? { ...first, others } : { ...first };
}

export function completion(envelope: Envelope, choices: readonly CompletionChoice[], withCandidates?: boolean): object {
  return {
    ...envelope,
    object: "chat.completion",
    choices: choices.map(({ result: { text, thinking }, toolCalls, refusal, annotations, finish }, index) => ({
      index,
      message: {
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
    thinkfold: details(choices, withCandidates),
  };
}
