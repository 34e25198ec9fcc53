/** Anthropic's messages route. */

import type { Message, Prompt } from "../../../runtime/prompt.js";
import { parseJson } from "../../../support/json-value.js";
import { countOf, fieldsOf, type RequestFields, textOf } from "../fields.js";
import type { WireReply } from "./reply.js";
import { type ChatRoute, nonEmpty } from "./route.js";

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
  return [...blocks, ...calls];
}

/** The results of parallel calls must share one turn. */
function turnsOf(messages: readonly Message[]): RequestFields[] {
  const turns: { role: string; content: RequestFields[] }[] = [];
  for (const message of messages) {
    if (message.role === "system") continue;
    const role = message.role === "assistant" ? "assistant" : "user";
    const last = turns.at(-1);
    if (last?.role === role) last.content.push(...blocksOf(message));
    else turns.push({ role, content: blocksOf(message) });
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
    if (part.type === "tool_use") reply.addCall(index, textOf(part.id), textOf(part.name));
    if (part.type === "input_json_delta") reply.addCall(index, undefined, undefined, textOf(part.partial_json));
    if (event.type === "message_start") count(fieldsOf(fieldsOf(event.message).usage), false, reply);
    if (event.type === "message_stop") reply.isClosed = true;
    if (event.type !== "message_delta") return;
    reply.finish = textOf(part.stop_reason);
    reply.stopString = textOf(part.stop_sequence);
    count(fieldsOf(event.usage), true, reply);
  },
  conversation(prompt) {
    const system = prompt.messages.filter(({ role }) => role === "system").map(({ content }) => content);
    const tools = nonEmpty(prompt.tools)?.map(({ parameters, ...tool }) => ({
      ...tool,
      input_schema: parameters ?? { type: "object" },
    }));
    const messages = turnsOf(prompt.messages);
    return { system: textOf(system.join("\n\n")), messages, tools, tool_choice: tools && choiceOf(prompt) };
  },
  body: ({ settings, stop, responseFormat }) => ({
    ...settings,
    stop_sequences: nonEmpty(stop),
    output_config: responseFormat?.schema && { format: { type: "json_schema", schema: responseFormat.schema } },
  }),
};
