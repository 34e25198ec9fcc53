/** A Messages request, as the core has it. */
import * as z from "zod/mini";
import type { ReplySettings, Tool } from "../../../runtime/prompt.js";
import { omit } from "../../../support/pick.js";
import { quote } from "../../../support/suggest.js";
import { nonEmptyText, parsePart, record } from "../fields.js";
import type { Recipient, Translation } from "../protocol.js";
import { cannotHonour, dropFields, isKnownEffort, stopSettings, toolSettings } from "../request-parts.js";
import type { MessagesRequest } from "./request.js";
import { TurnReader } from "./turns.js";

const text = z.nullish(z.string());
const flag = z.nullish(z.boolean());
const tool = z.looseObject({ name: nonEmptyText, description: text, input_schema: record, strict: flag });
const toolChoice = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["auto", "any", "none"]), disable_parallel_tool_use: flag }),
  z.object({ type: z.literal("tool"), name: nonEmptyText, disable_parallel_tool_use: flag }),
]);
const thinking = z.looseObject({ type: z.enum(["enabled", "adaptive", "disabled"]) });
const output = z.looseObject({
  effort: text,
  format: z.nullish(z.object({ type: z.literal("json_schema"), schema: record })),
});

const WANTED = {
  tool: "A tool is { name, description, input_schema }.",
  toolChoice: "Its type is auto, any, none, or tool with a name.",
  thinking: "Its type is enabled, adaptive or disabled.",
  output: 'It may have an effort, and a format of { type: "json_schema", schema }.',
};

function readTool(given: Record<string, unknown>, at: string, dropped: Set<string>): Tool {
  if (typeof given.type === "string" && given.type !== "custom")
    throw cannotHonour(`${at}.type`, `has no tool of type ${quote(given.type)}`, "Use tools with an input_schema.");
  const { name, description, input_schema, strict, ...rest } = parsePart(tool, given, at, WANTED.tool);
  dropFields(dropped, omit(rest, ["type", "cache_control"]), "tools[].");
  return { name, description: description ?? undefined, parameters: input_schema, strict: strict ?? undefined };
}

function readTools({ tools = [], tool_choice: given }: MessagesRequest, dropped: Set<string>): ReplySettings {
  const offered = tools.map((each, index) => readTool(each, `tools[${index}]`, dropped));
  if (!given) return toolSettings(offered, undefined, undefined);
  const read = parsePart(toolChoice, given, "tool_choice", WANTED.toolChoice);
  const choice = read.type === "tool" ? { name: read.name } : read.type === "any" ? "required" : read.type;
  return toolSettings(offered, choice, read.disable_parallel_tool_use ? false : undefined);
}

function readThinking(given: unknown, dropped: Set<string>): boolean | undefined {
  if (given === undefined) return undefined;
  const { type, ...rest } = parsePart(thinking, given, "thinking", WANTED.thinking);
  dropFields(dropped, rest, "thinking.");
  return type !== "disabled";
}

export function translateMessages(request: MessagesRequest, recipient: Recipient): Translation {
  const { system, messages, container, output_config: config = {} } = request;
  if (container) throw cannotHonour("container", "has no containers", "Leave it out.");
  const dropped = new Set<string>();
  // Elsewhere the mark means nothing, so nothing is lost.
  if (recipient.isNative && request.tools?.some((each) => each.cache_control)) dropped.add("tools[].cache_control");
  const reader = new TurnReader(recipient, dropped);
  const turns = messages.flatMap((each, index) => reader.read(each, `messages[${index}]`));
  if (turns.at(-1)?.role === "assistant") {
    const at = `messages[${messages.length - 1}]`;
    throw cannotHonour(at, "does not continue an assistant's message", "End with the user's.");
  }
  const { effort, format, ...rest } = parsePart(output, config, "output_config", WANTED.output);
  dropFields(dropped, rest, "output_config.");
  if (!isKnownEffort(effort ?? undefined)) dropped.add("output_config.effort");
  return {
    messages: system?.length ? [reader.system(system, "system"), ...turns] : turns,
    reply: {
      ...readTools(request, dropped),
      ...stopSettings(request.stop_sequences, "stop_sequences"),
      ...(format && { responseFormat: { schema: format.schema } }),
    },
    maxTokens: request.max_tokens,
    effort: effort ?? undefined,
    thinking: readThinking(request.thinking, dropped),
    unread: request.others,
    dropped,
  };
}
