import { endOfSpan } from "../../../answers/extractors/json.js";
import type { Tool, ToolCall } from "../../../runtime/prompt.js";
import { isManageable, isObject, parseJson } from "../../../support/json-value.js";
import { type CallFormat, type CallingReply, PLACEHOLDER_ID } from "./call-format.js";
import { gemmaCalls } from "./trained-calls.js";

const escaped = (text: string): string => text.replace(/[$()*+./?[\\\]^{|}]/g, "\\$&");
const loosely = (markup: string): string => escaped(markup).replace(/\s+/g, "\\s*").replaceAll(PLACEHOLDER_ID, "\\w+");

function inFormat(
  reply: string,
  { opening, middle, between }: CallFormat,
  tools: readonly Tool[],
): CallingReply | undefined {
  const named = `(${tools.map(({ name }) => escaped(name)).join("|")})${loosely(middle)}(?=\\{)`;
  const next = new RegExp(loosely(between ?? opening) + named, "y");
  const first = new RegExp(loosely(opening) + named).exec(reply);
  const calls: ToolCall[] = [];
  for (let match = first; match; match = next.exec(reply)) {
    const start = match.index + match[0].length;
    next.lastIndex = endOfSpan(reply, start);
    calls.push({ name: match[1] as string, arguments: reply.slice(start, next.lastIndex) });
  }
  return first ? { words: reply.slice(0, first.index).trim(), calls } : undefined;
}

/** Under a lazy grammar, a model may ignore the format and write its calls as bare or fenced JSON, or one a line. */
function asJson(reply: string, tools: readonly Tool[]): CallingReply | undefined {
  const text = reply.trim().replace(/^(?:```(?:json)?|<\|python_tag\|>)|```$/g, "");
  const value = parseJson(text) ?? parseJson(`[${text.replace(/\}[ \r]*\n+\{/g, "},{")}]`);
  const written: unknown[] = isManageable(value) ? [value].flat() : [];
  const calls = written.flatMap((call): ToolCall[] => {
    const values = isObject(call) && (call.arguments ?? call.parameters);
    const tool = isObject(call) && tools.find(({ name }) => name === call.name);
    return tool && isObject(values) ? [{ name: tool.name, arguments: JSON.stringify(values) }] : [];
  });
  return calls.length > 0 && calls.length === written.length ? { words: "", calls } : undefined;
}

/** Undefined for a reply that calls none of these tools. */
export function parseCalls(reply: string, format: CallFormat, tools: readonly Tool[]): CallingReply | undefined {
  return inFormat(reply, format, tools) ?? asJson(reply, tools) ?? gemmaCalls(reply, tools);
}
