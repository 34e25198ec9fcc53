/** OpenAI's messages, tools and response format, as the core has them. */
import * as z from "zod/mini";
import type { Message, ReplySettings, ToolChoice } from "../../runtime/prompt.js";
import { quote, suggestion } from "../../support/suggest.js";
import { badField } from "../api-error.js";
import { type ChatRequest, parsePart, record } from "./fields.js";

const MAX_STOPS = 16;
const MAX_STOP_LENGTH = 1000;

const name = z.string().check(z.minLength(1));
const isFunction = z.nullish(z.literal("function"));
const call = z.object({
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
  z.object({
    type: isFunction,
    function: z.object({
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
    json_schema: z.object({ name: z.nullish(z.string()), schema: z.nullish(record), strict: z.nullish(z.boolean()) }),
  }),
]);

const WANTED = {
  message: "A message has the role system, developer, user, assistant or tool, and text or parts as its content.",
  tools: 'A tool is { type: "function", function: { name, description, parameters } }.',
  toolChoice: 'Use "auto", "none", "required" or { type: "function", function: { name } }.',
  format: "Its type is text, json_object, or json_schema with json_schema: { name, schema }.",
};

function readMessage(given: unknown, at: string, takesAttachments: boolean): Message {
  const { role, content, refusal, name, tool_calls, tool_call_id } = parsePart(message, given, at, WANTED.message);
  if (content == null && role !== "assistant")
    throw badField(`${at}.content`, `${at}.content is missing. Give its text.`);
  const read: Message = { role: role === "developer" ? "system" : role, content: refusal ?? "" };
  if (typeof content === "string") read.content = content;
  else if (content) {
    const parts = content.map((each) => (each.type === "refusal" ? { type: "text", text: each.refusal } : each));
    const texts = parts.filter(({ type }) => type === "text");
    if (texts.some(({ text }) => text == null)) throw badField(`${at}.content`, `A text part of ${at} has no text.`);
    read.content = texts.map(({ text }) => text).join("\n");
    const attachments = parts.filter(({ type }) => type !== "text");
    if (attachments[0] && !takesAttachments) {
      const problem = `${at} has a part of type ${quote(attachments[0].type)}, and an embedded model reads only text.`;
      throw badField(`${at}.content`, `${problem} Leave it out.`, "unsupported");
    }
    if (attachments.length > 0) read.attachments = attachments;
  }
  if (name) read.name = name;
  if (tool_call_id) read.toolCallId = tool_call_id;
  if (tool_calls?.length) read.toolCalls = tool_calls.map((each) => ({ id: each.id ?? undefined, ...each.function }));
  return read;
}

export function messagesOf({ messages }: ChatRequest, takesAttachments: boolean): Message[] {
  return messages.map((each, index) => readMessage(each, `messages[${index}]`, takesAttachments));
}

function readToolChoice(given: unknown, offered: readonly string[]): ToolChoice {
  const choice = parsePart(toolChoice, given, "tool_choice", WANTED.toolChoice);
  if (choice === "auto" || choice === "none") return choice;
  if (offered.length === 0)
    throw badField("tool_choice", "tool_choice asks for a call, and there are no tools. Add some.");
  if (choice === "required") return choice;
  const { name } = choice.function;
  if (offered.includes(name)) return { name };
  throw badField("tool_choice", `tool_choice names ${quote(name)}, which is not a tool. ${suggestion(name, offered)}`);
}

function readStops(given: string | string[]): string[] {
  const stops = [given].flat().filter((stop) => stop !== "");
  if (stops.length <= MAX_STOPS && stops.every((stop) => stop.length <= MAX_STOP_LENGTH)) return stops;
  throw badField("stop", `stop may have ${MAX_STOPS} strings of ${MAX_STOP_LENGTH} characters at most.`);
}

export function replySettingsOf(request: ChatRequest): ReplySettings {
  const reply: ReplySettings = {};
  if (request.tools?.length) {
    reply.tools = parsePart(tools, request.tools, "tools", WANTED.tools).map(({ function: tool }) => ({
      name: tool.name,
      description: tool.description ?? undefined,
      parameters: tool.parameters ?? undefined,
      strict: tool.strict ?? undefined,
    }));
    reply.parallelToolCalls = request.parallel_tool_calls;
  }
  if (request.tool_choice !== undefined) {
    const choice = readToolChoice(request.tool_choice, reply.tools?.map((tool) => tool.name) ?? []);
    if (reply.tools) reply.toolChoice = choice;
  }
  if (request.response_format) {
    const format = parsePart(responseFormat, request.response_format, "response_format", WANTED.format);
    if (format.type === "json_object") reply.responseFormat = {};
    if (format.type === "json_schema") {
      const { name, schema, strict } = format.json_schema;
      reply.responseFormat = { schema: schema ?? undefined, name: name ?? undefined, strict: strict ?? undefined };
    }
  }
  const stop = readStops(request.stop ?? []);
  if (stop.length > 0) reply.stop = stop;
  return reply;
}
