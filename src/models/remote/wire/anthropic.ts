/** Anthropic's messages route. */

import type { Message, Prompt, Tool } from "../../../runtime/prompt.js";
import { parseJson } from "../../../support/json-value.js";
import { countOf, fieldsOf, type RequestFields, textOf } from "../fields.js";
import { closedSchemaOf } from "./closed-schema.js";
import type { WireReply } from "./reply.js";
import { type ChatRoute, nonEmpty } from "./route.js";
import { THOUGHT_FIELDS, thoughtsIn } from "./unknown-fields.js";

const THOUGHT_BLOCKS: readonly unknown[] = ["thinking", "redacted_thinking"];
const MIN_THINKING_BUDGET = 1024;

/** A part that is not an OpenAI image or file is taken to be in Anthropic's own shape. */
function blockOf(part: RequestFields): RequestFields {
  const url = textOf(fieldsOf(part.image_url).url) ?? textOf(fieldsOf(part.file).file_data);
  if (url === undefined) return part;
  const [start, media_type] = /^data:([^;,]*);base64,/.exec(url) ?? [];
  const source = start ? { type: "base64", media_type, data: url.slice(start.length) } : { type: "url", url };
  return { type: part.type === "file" ? "document" : "image", source };
}

function blocksOf({ role, content, toolCalls = [], toolCallId, attachments = [] }: Message): RequestFields[] {
  const blocks = [...(content === "" ? [] : [{ type: "text", text: content }]), ...attachments.map(blockOf)];
  if (role === "tool") return [{ type: "tool_result", tool_use_id: toolCallId, content: blocks }];
  const calls = toolCalls.map(({ id, name, arguments: written }, index) => {
    return { type: "tool_use", id: id ?? `call_${index}`, name, input: fieldsOf(parseJson(written)) };
  });
  return [...thoughtsIn(toolCalls, THOUGHT_BLOCKS), ...blocks, ...calls];
}

/** A message's cache marker goes on its last block. The route takes no other unknown field. */
function marked(blocks: RequestFields[], { extra }: Message): RequestFields[] {
  const cache_control = extra?.cache_control;
  return cache_control && blocks.length > 0 ? blocks.with(-1, { ...blocks.at(-1), cache_control }) : blocks;
}

function systemOf(messages: readonly Message[]): string | RequestFields[] | undefined {
  const own = messages.filter(({ role }) => role === "system");
  if (own.some(({ extra }) => extra?.cache_control)) return own.flatMap((one) => marked(blocksOf(one), one));
  return textOf(own.map(({ content }) => content).join("\n\n"));
}

/** Only a closed schema may be strict. */
function toolOf({ parameters = { type: "object" }, strict, ...tool }: Tool): RequestFields {
  const closed = strict ? closedSchemaOf(parameters) : undefined;
  return closed ? { ...tool, strict, input_schema: closed.schema } : { ...tool, input_schema: parameters };
}

function readThought(part: RequestFields, { thoughts }: WireReply): void {
  const block = thoughts.at(-1);
  if (THOUGHT_BLOCKS.includes(part.type)) thoughts.push({ ...part });
  else if (block && part.type === "signature_delta") block.signature = part.signature;
  else if (block && part.type === "thinking_delta") block.thinking = `${block.thinking ?? ""}${part.thinking ?? ""}`;
}

/** The results of parallel calls must share one turn. */
function turnsOf(messages: readonly Message[]): RequestFields[] {
  const turns: { role: string; content: RequestFields[] }[] = [];
  for (const message of messages) {
    if (message.role === "system") continue;
    const role = message.role === "assistant" ? "assistant" : "user";
    const last = turns.at(-1);
    const content = marked(blocksOf(message), message);
    if (last?.role === role) last.content.push(...content);
    else turns.push({ role, content });
  }
  return turns;
}

function choiceOf({ toolChoice: choice = "auto", parallelToolCalls }: Prompt): RequestFields {
  if (choice === "none") return { type: "none" };
  const chosen =
    typeof choice === "object" ? { type: "tool", ...choice } : { type: choice === "auto" ? "auto" : "any" };
  return parallelToolCalls === false ? { ...chosen, disable_parallel_tool_use: true } : chosen;
}

function count(usage: RequestFields, isFinal: boolean, reply: WireReply): void {
  const fresh = countOf(usage.input_tokens);
  const cached = countOf(usage.cache_read_input_tokens);
  const cacheWrite = countOf(usage.cache_creation_input_tokens);
  // The last event may repeat the fresh tokens without those of the cache.
  const prompt = Math.max(reply.counts.prompt ?? 0, (fresh ?? 0) + (cached ?? 0) + (cacheWrite ?? 0)) || undefined;
  const reasoning = countOf(fieldsOf(usage.output_tokens_details).thinking_tokens);
  reply.count({ prompt, cached, cacheWrite, reasoning, generated: isFinal ? countOf(usage.output_tokens) : undefined });
}

export const anthropicMessages: ChatRoute = {
  path: (address) => address.api("/messages"),
  framing: "events",
  takesStop: (stop) => stop.trim() !== "",
  read(event, reply) {
    const part = fieldsOf(event.delta ?? event.content_block);
    const index = countOf(event.index);
    reply.error ??= event.error;
    reply.add(textOf(part.thinking) ?? "", textOf(part.text) ?? "");
    if (part.type === "tool_use") reply.addCall({ index, id: textOf(part.id), name: textOf(part.name) });
    if (part.type === "input_json_delta") reply.addCall({ index, written: textOf(part.partial_json) });
    readThought(part, reply);
    if (event.type === "message_start") count(fieldsOf(fieldsOf(event.message).usage), false, reply);
    if (event.type === "message_stop") reply.isClosed = true;
    if (event.type !== "message_delta") return;
    reply.finish = textOf(part.stop_reason);
    reply.stopString = textOf(part.stop_sequence);
    count(fieldsOf(event.usage), true, reply);
  },
  messageFields: [...THOUGHT_FIELDS, "cache_control"],
  conversation(prompt) {
    const tools = nonEmpty(prompt.tools)?.map(toolOf);
    const messages = turnsOf(prompt.messages);
    return { system: systemOf(prompt.messages), messages, tools, tool_choice: tools && choiceOf(prompt) };
  },
  body: ({ settings, stop, responseFormat }) => ({
    ...settings,
    stop_sequences: nonEmpty(stop),
    output_config: responseFormat?.schema && { format: { type: "json_schema", schema: responseFormat.schema } },
  }),
  /** A model without adaptive thinking needs a budget, which must leave room for the reply. */
  complete(body) {
    const { type, budget_tokens } = fieldsOf(body.thinking);
    if (type !== "enabled" || budget_tokens !== undefined) return { body, leftOut: [] };
    const limit = countOf(body.max_tokens) ?? 0;
    const budget = Math.max(MIN_THINKING_BUDGET, Math.floor(0.75 * limit));
    const thinking = budget < limit ? { type, budget_tokens: budget } : undefined;
    return { body: { ...body, thinking }, leftOut: thinking ? [] : ["thinking"] };
  },
};
