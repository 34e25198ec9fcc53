/** OpenAI's messages, tools and response format, as the core has them. */
import * as z from "zod/mini";
import { unknownIn } from "../../../models/remote/wire/unknown-fields.js";
import type { Message, ReplySettings, Tool, ToolCall, ToolChoice } from "../../../runtime/prompt.js";
import { badField } from "../../api-error.js";
import { ignoredFields } from "../../field-guards.js";
import { nonEmptyText as name, parsePart, record } from "../fields.js";
import type { Recipient, Translation } from "../protocol.js";
import {
  contentOfParts,
  dropFields,
  functionToolOf,
  isKnownEffort,
  schemaFormatOf,
  stopSettings,
  toolSettings,
} from "../request-parts.js";
import type { ChatRequest } from "./request.js";

const PENALTIES = ["presence_penalty", "frequency_penalty"];

const isFunction = z.nullish(z.literal("function"));
const call = z.looseObject({
  id: z.nullish(z.string()),
  type: isFunction,
  function: z.object({ name, arguments: z.string() }),
});
const part = z.looseObject({ type: z.string(), text: z.nullish(z.string()), refusal: z.nullish(z.string()) });
const message = z.object({
  role: z.enum(["system", "developer", "user", "assistant", "tool"]),
  content: z.nullish(z.union([z.string(), z.array(part)])),
  refusal: z.nullish(z.string()),
  name: z.nullish(z.string()),
  tool_calls: z.nullish(z.array(call)),
  tool_call_id: z.nullish(z.string()),
});
const tools = z.array(
  z.looseObject({
    type: isFunction,
    function: z.looseObject({
      name,
      description: z.nullish(z.string()),
      parameters: z.nullish(record),
      strict: z.nullish(z.boolean()),
    }),
  }),
);
const toolChoice = z.union([z.enum(["auto", "none", "required"]), z.object({ function: z.object({ name }) })]);
const responseFormat = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["text", "json_object"]) }),
  z.object({
    type: z.literal("json_schema"),
    json_schema: z.object({
      name: z.nullish(z.string()),
      description: z.nullish(z.string()),
      schema: z.nullish(record),
      strict: z.nullish(z.boolean()),
    }),
  }),
]);

const WANTED = {
  message: "A message has the role system, developer, user, assistant or tool, and text or parts as its content.",
  tools: 'A tool is { type: "function", function: { name, description, parameters } }.',
  toolChoice: 'Use "auto", "none", "required" or { type: "function", function: { name } }.',
  format: "Its type is text, json_object, or json_schema with json_schema: { name, schema }.",
};

/** Clients leave the last ones on a reply that they send back. No server takes them. */
const MESSAGE_FIELDS = new Set([...Object.keys(message.shape), "annotations", "parsed"]);
const CALL_FIELDS = new Set([...Object.keys(call.shape), "index"]);

function readCall(given: z.infer<typeof call>): ToolCall {
  const extra = unknownIn(given, CALL_FIELDS);
  return { id: given.id ?? undefined, ...given.function, ...(extra && { extra }) };
}

function readMessage(given: Record<string, unknown>, at: string, recipient: Recipient): Message {
  const { role, content, refusal, name, tool_calls, tool_call_id } = parsePart(message, given, at, WANTED.message);
  if (content == null && role !== "assistant")
    throw badField(`${at}.content`, `${at}.content is missing. Give its text.`);
  const read: Message = { role: role === "developer" ? "system" : role, content: refusal ?? "" };
  if (typeof content === "string") read.content = content;
  else if (content) {
    const parts = content.map((each) => (each.type === "refusal" ? { type: "text", text: each.refusal } : each));
    Object.assign(read, contentOfParts(parts, `${at}.content`, recipient));
    // The texts are joined, so a mark on one of them becomes the message's.
    const marked = parts.findLast((each) => each.type === "text" && "cache_control" in each);
    if (marked && "cache_control" in marked) read.extra = { cache_control: marked.cache_control };
  }
  if (name) read.name = name;
  if (tool_call_id) read.toolCallId = tool_call_id;
  if (tool_calls?.length) read.toolCalls = tool_calls.map(readCall);
  const extra = unknownIn(given, MESSAGE_FIELDS);
  if (extra) read.extra = { ...read.extra, ...extra };
  return read;
}

function readToolChoice(given: unknown): ToolChoice | undefined {
  if (given === undefined) return undefined;
  const choice = parsePart(toolChoice, given, "tool_choice", WANTED.toolChoice);
  return typeof choice === "string" ? choice : choice.function;
}

function readTool({ type: _, function: tool, ...outer }: z.infer<typeof tools>[number], dropped: Set<string>): Tool {
  dropFields(dropped, outer, "tools[].");
  return functionToolOf(tool, dropped, "tools[].function.");
}

function replySettingsOf(request: ChatRequest, dropped: Set<string>): ReplySettings {
  const offered = parsePart(tools, request.tools ?? [], "tools", WANTED.tools).map((tool) => readTool(tool, dropped));
  const reply = toolSettings(offered, readToolChoice(request.tool_choice), request.parallel_tool_calls);
  if (request.response_format) {
    const format = parsePart(responseFormat, request.response_format, "response_format", WANTED.format);
    if (format.type === "json_object") reply.responseFormat = {};
    if (format.type === "json_schema") reply.responseFormat = schemaFormatOf(format.json_schema);
  }
  return { ...reply, ...stopSettings(request.stop, "stop") };
}

/** The fields that thinkfold does not act on. An upstream is sent them, and may. */
function leftOver({ others, reasoning_effort: effort }: ChatRequest): Record<string, unknown> {
  // Clients send these zeros unasked, and an API that has no penalties refuses them.
  const meant = Object.entries(others).filter(([name, value]) => value !== 0 || !PENALTIES.includes(name));
  return { ...Object.fromEntries(meant), ...(isKnownEffort(effort) ? {} : { reasoning_effort: effort }) };
}

/** A chat template shows no thought of an earlier turn, so to leave one out loses nothing. */
function unreadByEngine(messages: readonly Message[]): string[] {
  const names = messages.flatMap(({ extra = {} }) => ignoredFields(extra));
  return names.filter((name) => name !== "reasoning_content").map((name) => `messages[].${name}`);
}

export function translateChat(request: ChatRequest, recipient: Recipient): Translation {
  const messages = request.messages.map((each, index) => readMessage(each, `messages[${index}]`, recipient));
  const wantsLogprobs = request.logprobs || request.top_logprobs;
  const dropped = new Set(recipient.isRemote ? [] : unreadByEngine(messages));
  return {
    messages,
    reply: replySettingsOf(request, dropped),
    maxTokens: request.max_completion_tokens ?? request.max_tokens,
    effort: request.reasoning_effort,
    unread: leftOver(request),
    dropped,
    warnings: wantsLogprobs ? ["logprobs are returned only by an upstream, for a request with no strategy."] : [],
  };
}
