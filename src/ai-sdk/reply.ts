/** A result in the AI SDK's shapes. */

import type {
  JSONObject,
  LanguageModelV3Content,
  LanguageModelV3GenerateResult,
  LanguageModelV3Usage,
  SharedV3Warning,
} from "@ai-sdk/provider";
import * as z from "zod/mini";
import type { Result } from "../runtime/result.js";
import type { Usage } from "../runtime/usage.js";
import { type ChatEnding, callIdOf, endingOf } from "../session/chat-ending.js";
import type { Plan } from "../session/plan.js";
import { defined } from "../support/pick.js";

export type SdkReply = LanguageModelV3GenerateResult;

const FINISHES = {
  stop: "stop",
  length: "length",
  tool_calls: "tool-calls",
  content_filter: "content-filter",
} as const;

const citation = z.object({ url_citation: z.object({ url: z.string(), title: z.optional(z.string()) }) });

function sourcesOf(annotations: readonly unknown[]): LanguageModelV3Content[] {
  return annotations.flatMap((annotation, index) => {
    const cited = citation.safeParse(annotation).data?.url_citation;
    return cited ? [{ type: "source", sourceType: "url", id: `source-${index}`, ...cited }] : [];
  });
}

/** The fields that a server wants back in the next step. */
function kept(fields: Record<string, unknown>): Pick<LanguageModelV3Content, "providerMetadata"> {
  const thinkfold = defined(fields) as JSONObject;
  return Object.keys(thinkfold).length > 0 ? { providerMetadata: { thinkfold } } : {};
}

/** The SDK has no part for a refusal, so its words are the text. */
function contentOf(
  result: Result,
  { toolCalls = [], refusal, annotations = [], extra }: ChatEnding,
): LanguageModelV3Content[] {
  const { thinking } = result;
  const text = result.text || refusal;
  return [
    ...(thinking ? [{ type: "reasoning" as const, text: thinking }] : []),
    ...(text ? [{ type: "text" as const, text }] : []),
    ...sourcesOf(annotations),
    ...toolCalls.map((call, index) => ({
      type: "tool-call" as const,
      toolCallId: callIdOf(call),
      toolName: call.name,
      input: call.arguments,
      ...kept({ callFields: call.extra, turnFields: index === 0 ? extra : undefined }),
    })),
  ];
}

/** What a verifier read is input to whoever pays for it. */
function usageOf(usage: Usage): LanguageModelV3Usage {
  const { cachedTokens: cacheRead, cacheWriteTokens, generatedTokens, reasoningTokens } = usage;
  const total = usage.promptTokens + usage.verifierTokens;
  // A server that does not count these apart leaves them at 0, which the SDK would take for a count.
  const [cacheWrite, reasoning] = [cacheWriteTokens || undefined, reasoningTokens || undefined];
  return {
    inputTokens: { total, noCache: total - cacheRead - cacheWriteTokens, cacheRead, cacheWrite },
    outputTokens: { total: generatedTokens, text: reasoning && Math.max(0, generatedTokens - reasoning), reasoning },
  };
}

export function replyOf(result: Result, planned: Plan, warnings: readonly SharedV3Warning[]): SdkReply {
  const { text: _text, thinking: _thinking, toolCalls: _calls, ...details } = result;
  const ending = endingOf(result, planned);
  return {
    content: contentOf(result, ending),
    finishReason: { unified: FINISHES[ending.finish], raw: result.stopReason },
    usage: usageOf(result.usage),
    providerMetadata: { thinkfold: details as unknown as JSONObject },
    warnings: [...warnings, ...result.warnings.map((message) => ({ type: "other" as const, message }))],
  };
}
