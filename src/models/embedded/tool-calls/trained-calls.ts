/** gpt-oss and Gemma 4 are asked for our format, but may call as they were trained to, where no grammar is triggered. */
import { endOfSpan } from "../../../answers/extractors/json.js";
import type { Tool, ToolCall } from "../../../runtime/prompt.js";
import { isObject, parseJson } from "../../../support/json-value.js";
import type { CallingReply } from "./call-format.js";

/** A message's recipient stands in its header, before or after its channel. */
const RECIPIENT =
  /(?:<\|start\|>assistant|<\|channel\|>\w+|^) to=(?:\w+\.)?([\w-]+)(?:<\|(?:channel|constrain)\|>|[\w ]){0,40}<\|message\|>\s*(?=\{)/;
const GEMMA_CALL = /<\|tool_call>call:([^\s{]+)(\{.*?\})<tool_call\|>/gs;
const GEMMA_QUOTE = '<|"|>';

const isOffered = (call: ToolCall, tools: readonly Tool[]): boolean =>
  tools.some(({ name }) => name === call.name) && isObject(parseJson(call.arguments));

/** `written` includes the thought, since gpt-oss calls in place of its reply. */
export function callInHeader(written: string, tools: readonly Tool[]): ToolCall[] | undefined {
  const header = RECIPIENT.exec(written);
  if (!header) return undefined;
  const start = header.index + header[0].length;
  const call = { name: header[1] as string, arguments: written.slice(start, endOfSpan(written, start)) };
  return isOffered(call, tools) ? [call] : undefined;
}

/** Gemma's arguments are JSON with bare keys, and with a token of its own around strings that are not escaped. */
function gemmaJson(values: string): string {
  const quoteKeys = (text: string): string =>
    text.replace(/(?<=[{,]\s*)[^\s{}[\],:"][^{}[\],:]*(?=:)/g, (key) => JSON.stringify(key.trimEnd()));
  return values
    .split(GEMMA_QUOTE)
    .map((part, index) => (index % 2 === 1 ? JSON.stringify(part) : quoteKeys(part)))
    .join("");
}

export function gemmaCalls(reply: string, tools: readonly Tool[]): CallingReply | undefined {
  const found = [...reply.matchAll(GEMMA_CALL)];
  const calls = found.map(([, name = "", values = ""]) => ({ name, arguments: gemmaJson(values) }));
  const [first] = found;
  if (!first || !calls.every((call) => isOffered(call, tools))) return undefined;
  return { words: reply.slice(0, first.index).trim(), calls };
}
