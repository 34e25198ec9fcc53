/** From a call of the AI SDK's to what a plan needs. */

import type { LanguageModelV3CallOptions } from "@ai-sdk/provider";
import type { JsonSchema, ReplySettings, Tool } from "../runtime/prompt.js";
import { defined, pick } from "../support/pick.js";

export type SdkCall = LanguageModelV3CallOptions;

function toolOf(tool: NonNullable<SdkCall["tools"]>[number]): Tool {
  if (tool.type !== "function") return { name: tool.name };
  return { ...pick(tool, ["name", "description", "strict"]), parameters: tool.inputSchema as JsonSchema };
}

export function callReplySettings({
  tools = [],
  toolChoice,
  responseFormat,
  stopSequences = [],
}: SdkCall): ReplySettings {
  const stop = stopSequences.filter((text) => text !== "");
  const choice = toolChoice?.type === "tool" ? { name: toolChoice.toolName } : toolChoice?.type;
  const format = responseFormat?.type === "json" ? responseFormat : undefined;
  const reply: ReplySettings = {
    tools: tools.length > 0 ? tools.map(toolOf) : undefined,
    toolChoice: tools.length > 0 ? choice : undefined,
    responseFormat: format && { schema: format.schema as JsonSchema | undefined, name: format.name },
    stop: stop.length > 0 ? stop : undefined,
  };
  return defined(reply);
}
