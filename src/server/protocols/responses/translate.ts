/** A Responses request, as the core has it. */
import * as z from "zod/mini";
import type { Message, ResponseFormat, Tool, ToolChoice } from "../../../runtime/prompt.js";
import { quote } from "../../../support/suggest.js";
import { badField } from "../../api-error.js";
import { nonEmptyText, parsePart, record } from "../fields.js";
import type { Recipient, Translation } from "../protocol.js";
import {
  cannotHonour,
  dropFields,
  functionToolOf,
  isKnownEffort,
  schemaFormatOf,
  toolSettings,
} from "../request-parts.js";
import { InputReader } from "./input.js";
import type { RecentItems } from "./recent-items.js";
import type { ResponsesRequest } from "./request.js";

const text = z.nullish(z.string());
const strict = z.nullish(z.boolean());
const tool = z.looseObject({ name: nonEmptyText, description: text, parameters: z.nullish(record), strict });
const toolChoice = z.union([
  z.enum(["auto", "none", "required"]),
  z.object({ type: z.literal("function"), name: nonEmptyText }),
]);
const format = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["text", "json_object"]) }),
  z.object({ type: z.literal("json_schema"), name: text, description: text, schema: record, strict }),
]);
const reasoning = z.looseObject({ effort: text });

const WANTED = {
  tool: 'A tool is { type: "function", name, description, parameters }.',
  toolChoice: 'Use "auto", "none", "required" or { type: "function", name }.',
  format: "Its type is text, json_object, or json_schema with a name and a schema.",
  reasoning: 'It is an object such as { effort: "low" }.',
};

const STORED_STATE = {
  previous_response_id: ["stores no response", "Send the whole conversation as input."],
  conversation: ["stores no conversation", "Send the whole conversation as input."],
  prompt: ["stores no prompt", "Send its text as instructions."],
  background: ["stores no response to be fetched later", "Wait for the reply, or stream it."],
} as const;

function readTool(given: Record<string, unknown>, at: string, dropped: Set<string>): Tool {
  if (typeof given.type === "string" && given.type !== "function")
    throw cannotHonour(`${at}.type`, `has no tool of type ${quote(given.type)}`, "Use function tools.");
  const { type: _, ...read } = parsePart(tool, given, at, WANTED.tool);
  return functionToolOf(read, dropped, "tools[].");
}

function readToolChoice(given: unknown): ToolChoice | undefined {
  if (given === undefined) return undefined;
  const choice = parsePart(toolChoice, given, "tool_choice", WANTED.toolChoice);
  return typeof choice === "string" ? choice : { name: choice.name };
}

function readFormat(
  { format: given, ...rest }: Record<string, unknown>,
  dropped: Set<string>,
): ResponseFormat | undefined {
  dropFields(dropped, rest, "text.");
  const read = parsePart(format, given ?? { type: "text" }, "text.format", WANTED.format);
  if (read.type !== "json_schema") return read.type === "json_object" ? {} : undefined;
  return schemaFormatOf(read);
}

/** Whatever summary is asked for, it is the whole thought. */
function readEffort(given: unknown, dropped: Set<string>): string | undefined {
  const { effort, summary: _, ...rest } = parsePart(reasoning, given, "reasoning", WANTED.reasoning);
  dropFields(dropped, rest, "reasoning.");
  if (!isKnownEffort(effort ?? undefined)) dropped.add("reasoning.effort");
  return effort ?? undefined;
}

export function translateResponses(request: ResponsesRequest, recipient: Recipient, recent: RecentItems): Translation {
  for (const [name, [what, fix]] of Object.entries(STORED_STATE)) {
    if (request[name as keyof typeof STORED_STATE]) throw cannotHonour(name, what, fix);
  }
  const { input = [], instructions, tools = [], include = [], others } = request;
  const dropped = new Set(include.filter((name) => name !== "reasoning.encrypted_content"));
  const items = typeof input === "string" ? [{ role: "user", content: input }] : input;
  const conversation = new InputReader(recent, recipient, dropped).read(items);
  if (conversation.length === 0) throw badField("input", "input has no message. Send one.", "missing_field");
  const system: Message[] = instructions ? [{ role: "system", content: instructions }] : [];
  const offered = tools.map((each, index) => readTool(each, `tools[${index}]`, dropped));
  const reply = toolSettings(offered, readToolChoice(request.tool_choice), request.parallel_tool_calls);
  const responseFormat = readFormat(request.text ?? {}, dropped);
  // A prompt that is too long is refused here in any case.
  const { truncation, ...rest } = others;
  return {
    messages: [...system, ...conversation],
    reply: responseFormat ? { ...reply, responseFormat } : reply,
    maxTokens: request.max_output_tokens,
    effort: readEffort(request.reasoning ?? {}, dropped),
    unread: truncation === "disabled" ? rest : others,
    dropped,
  };
}
