/** A result in the AI SDK's shapes. */
import { randomUUID } from "node:crypto";
import type {
  JSONObject,
  LanguageModelV3Content,
  LanguageModelV3FinishReason,
  LanguageModelV3GenerateResult,
  LanguageModelV3Usage,
  SharedV3Warning,
} from "@ai-sdk/provider";
import type { ReplySettings } from "../core/prompt.js";
import type { Candidate, Result, Usage } from "../core/result.js";
import { isKept } from "../strategies/vote.js";

export type Reply = LanguageModelV3GenerateResult;

/** The sample that is shown. Where no reply was valid, it is the first, whose faults the SDK then reports or repairs. */
export function winnerOf(result: Result): Pick<Candidate, "text" | "thinking" | "toolCalls"> & { cutOff: boolean } {
  const { answer, text, thinking, candidates, stopReason } = result;
  const alike = candidates.filter((candidate) => isKept(candidate) && candidate.text === text);
  const toolCalls = result.toolCalls ?? (answer === null ? alike[0]?.toolCalls : undefined);
  const noneFinished = alike.every(({ status }) => status !== "finished");
  const cutOff = noneFinished && (alike.length > 0 || stopReason.endsWith("-limit"));
  return { text, thinking, toolCalls, cutOff };
}

/** The SDK parses the text as JSON, so it gets the value without any words or fence around it. */
export function textOf({ answer, text, toolCalls }: Result, { responseFormat }: ReplySettings): string {
  return responseFormat && !toolCalls ? (answer ?? text) : text;
}

function contentOf(result: Result, settings: ReplySettings): LanguageModelV3Content[] {
  const { thinking, toolCalls = [] } = winnerOf(result);
  const text = textOf(result, settings);
  return [
    ...(thinking ? [{ type: "reasoning" as const, text: thinking }] : []),
    ...(text ? [{ type: "text" as const, text }] : []),
    ...toolCalls.map(({ id, name, arguments: input }) => ({
      type: "tool-call" as const,
      toolCallId: id || `call_${randomUUID().replaceAll("-", "").slice(0, 24)}`,
      toolName: name,
      input,
    })),
  ];
}

function finishOf(result: Result): LanguageModelV3FinishReason {
  const { cutOff, toolCalls } = winnerOf(result);
  return { unified: cutOff ? "length" : toolCalls ? "tool-calls" : "stop", raw: result.stopReason };
}

/** What a verifier read is input to whoever pays for it. */
function usageOf({ promptTokens, verifierTokens, cachedTokens, generatedTokens }: Usage): LanguageModelV3Usage {
  const total = promptTokens + verifierTokens;
  return {
    inputTokens: { total, noCache: total - cachedTokens, cacheRead: cachedTokens, cacheWrite: undefined },
    outputTokens: { total: generatedTokens, text: undefined, reasoning: undefined },
  };
}

export function replyOf(result: Result, settings: ReplySettings, warnings: readonly SharedV3Warning[]): Reply {
  const { text: _text, thinking: _thinking, toolCalls: _calls, ...details } = result;
  return {
    content: contentOf(result, settings),
    finishReason: finishOf(result),
    usage: usageOf(result.usage),
    providerMetadata: { thinkfold: details as unknown as JSONObject },
    warnings: [...warnings, ...result.warnings.map((message) => ({ type: "other" as const, message }))],
  };
}
