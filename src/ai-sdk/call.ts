/** From a call of the AI SDK's to what a plan needs. */
import type { LanguageModelV3CallOptions } from "@ai-sdk/provider";
import { pick } from "../core/pick.js";
import type { JsonSchema, ReplySettings, Tool } from "../core/prompt.js";
import { checkAgainst, SOLVE_RULES } from "../solve/check.js";
import type { SolveOptions } from "../solve/options.js";
import { checkCallOptions, merged } from "./options.js";

export type Call = LanguageModelV3CallOptions;

function toolOf(tool: NonNullable<Call["tools"]>[number]): Tool {
  if (tool.type !== "function") return { name: tool.name };
  return { ...pick(tool, ["name", "description", "strict"]), parameters: tool.inputSchema as JsonSchema };
}

export function replySettingsOf({ tools = [], toolChoice, responseFormat, stopSequences = [] }: Call): ReplySettings {
  const stop = stopSequences.filter((text) => text !== "");
  const choice = toolChoice?.type === "tool" ? { name: toolChoice.toolName } : toolChoice?.type;
  const format = responseFormat?.type === "json" ? responseFormat : undefined;
  return merged<ReplySettings>({
    tools: tools.length > 0 ? tools.map(toolOf) : undefined,
    toolChoice: tools.length > 0 ? choice : undefined,
    responseFormat: format && { schema: format.schema as JsonSchema | undefined, name: format.name },
    stop: stop.length > 0 ? stop : undefined,
  });
}

/** The model's options, then the call's settings, then its `providerOptions.thinkfold`. */
export function optionsOf(usual: SolveOptions, call: Call, isWrapped: boolean): SolveOptions {
  const { maxOutputTokens, abortSignal, providerOptions } = call;
  checkAgainst({ maxOutputTokens: SOLVE_RULES.maxTokens }, { maxOutputTokens }, String);
  return merged<SolveOptions>(
    usual,
    { ...pick(call, ["temperature", "topP", "topK", "seed"]), maxTokens: maxOutputTokens, signal: abortSignal },
    checkCallOptions(providerOptions?.thinkfold ?? {}, usual, isWrapped),
  );
}
