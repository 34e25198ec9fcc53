/** A conversation with tools, in the shape that chat templates take, or as plain text for one without tool support. */

import type { Message, Prompt, Tool, ToolCall } from "../../../runtime/prompt.js";
import { isManageable, isObject, parseJson } from "../../../support/json-value.js";
import { type CallStyle, HERMES_FORMAT } from "./call-format.js";

export interface TemplateMessage {
  role: Message["role"];
  content: string;
}

export const offeredTools = ({ tools = [], toolChoice }: Prompt): readonly Tool[] =>
  toolChoice === "none" ? [] : tools;

export function toolForTemplate(tool: Tool, style: CallStyle): object | string {
  const { name, description = "", parameters = { type: "object", properties: {} } } = tool;
  const offered = { type: "function", function: { name, description, parameters } };
  return style === "content" ? JSON.stringify(offered) : offered;
}

function valuesOf({ arguments: text }: ToolCall): object {
  const value = parseJson(text);
  return isObject(value) && isManageable(value) ? value : {};
}

/** A result need not name its tool, but the call that it answers does. */
function toolNames(messages: readonly Message[]): (result: Message) => string {
  const names = new Map(messages.flatMap(({ toolCalls = [] }) => toolCalls.map(({ id, name }) => [id, name])));
  return ({ name, toolCallId }) => name ?? names.get(toolCallId) ?? "";
}

export function messagesForTemplate(messages: readonly Message[], style: CallStyle): TemplateMessage[] {
  const nameOf = toolNames(messages);
  const ids = new Map<string | undefined, string>();
  const idFor = (id: string | undefined): string => {
    ids.set(id, ids.get(id) ?? `c${String(ids.size + 1).padStart(8, "0")}`);
    return ids.get(id) as string;
  };
  return messages.map((message) => {
    const { role, content, toolCalls = [] } = message;
    if (role === "tool") return { role, content, name: nameOf(message), tool_call_id: idFor(message.toolCallId) };
    if (style === "content") return { role, content: withCalls(message) };
    const calls = toolCalls.map((call) => ({
      id: idFor(call.id),
      type: "function",
      function: { name: call.name, arguments: style === "text" ? call.arguments : valuesOf(call) },
    }));
    return calls.length > 0 ? { role, content, tool_calls: calls } : { role, content };
  });
}

function spellCall({ name, arguments: text }: ToolCall): string {
  return HERMES_FORMAT.opening + name + HERMES_FORMAT.middle + (text.trim() || "{}") + HERMES_FORMAT.closing;
}

function withCalls({ content, toolCalls = [] }: Message): string {
  return [content, ...toolCalls.map(spellCall)].filter(Boolean).join("\n");
}

function instruction(tools: readonly Tool[]): string {
  return [
    "You can call these tools. Each line gives a tool's name, its purpose and the JSON Schema of its arguments.",
    ...tools.map(({ name, description, parameters }) => JSON.stringify({ name, description, parameters })),
    "\nWrite each call like this, then stop and wait for its result:",
    spellCall({ name: "the_tool", arguments: '{"an_argument": "its value"}' }),
    "\nWhen you need no tool, or have its result, answer in plain words.",
  ].join("\n");
}

export function messagesAsPlainText(messages: readonly Message[], tools: readonly Tool[]): TemplateMessage[] {
  const nameOf = toolNames(messages);
  const turns: TemplateMessage[] = [];
  for (const [index, message] of messages.entries()) {
    const { role } = message;
    const said = withCalls(message);
    const content = role === "tool" ? `The tool ${nameOf(message)} returned:\n${said}` : said;
    const last = turns.at(-1);
    // Results are the user's turn, and many templates insist that turns alternate.
    if (last && messages[index - 1]?.role === "tool" && (role === "tool" || role === "user"))
      last.content += `\n\n${content}`;
    else turns.push({ role: role === "tool" ? "user" : role, content });
  }
  return tools.length === 0 ? turns : withInstruction(turns, instruction(tools));
}

/** Under its template's wording alone, SmolLM3 calls a tool whatever it is asked. */
export const CALL_ONLY_IF_NEEDED =
  "Call a tool only when the user asks for what that tool does. If none fits, or you have its result, do not call " +
  "one: answer in plain words, from your own knowledge.";

/** Appends `added` to the system message, or makes one of it. */
export function withInstruction(turns: readonly TemplateMessage[], added: string): TemplateMessage[] {
  const [first, ...rest] = turns;
  if (first?.role !== "system") return [{ role: "system", content: added }, ...turns];
  return [{ role: "system", content: `${first.content}\n\n${added}` }, ...rest];
}
