/** Ollama's own routes. Only these can be told not to cut a long prompt. */

import type { Message } from "../../../runtime/prompt.js";
import { InputError } from "../../../support/errors.js";
import { parseJson } from "../../../support/json-value.js";
import { countOf, fieldsOf, listOf, type RequestFields, textOf } from "../fields.js";
import { scoredIn } from "./logprobs.js";
import { toolsOf } from "./openai.js";
import type { WireReply } from "./reply.js";
import { type ChatRoute, nonEmpty, type RawRoute, type WireRequest } from "./route.js";
import { THOUGHT_FIELDS } from "./unknown-fields.js";

function imageOf(part: RequestFields): string {
  const url = textOf(fieldsOf(part.image_url).url) ?? "";
  const start = /^data:[^,]*;base64,/.exec(url)?.[0];
  if (start) return url.slice(start.length);
  throw new InputError("unsupported", "Ollama takes no attachment but an image in a base64 data URL. Send it so.");
}

function messageOf(
  { role, content, toolCalls, toolCallId, attachments, extra }: Message,
  toolNames: RequestFields,
): RequestFields {
  return {
    role,
    content,
    thinking: textOf(extra?.reasoning_content ?? extra?.reasoning),
    images: nonEmpty(attachments)?.map(imageOf),
    tool_calls: nonEmpty(toolCalls)?.map(({ id, name, arguments: written }) => ({
      id,
      function: { name, arguments: fieldsOf(parseJson(written)) },
    })),
    tool_call_id: toolCallId,
    tool_name: textOf(toolNames[toolCallId ?? ""]),
  };
}

function read(event: RequestFields, reply: WireReply): void {
  reply.error ??= event.error;
  const message = fieldsOf(event.message);
  const text = textOf(message.content ?? event.response) ?? "";
  reply.add(textOf(message.thinking ?? event.thinking) ?? "", text, scoredIn(event.logprobs));
  for (const call of listOf(message.tool_calls).map(fieldsOf)) {
    const { name, arguments: given } = fieldsOf(call.function);
    // Each comes whole, so two that are alike are two calls.
    const part = { index: reply.calls.count, id: textOf(call.id), name: textOf(name) ?? "" };
    reply.addCall({ ...part, written: JSON.stringify(given ?? {}) });
  }
  if (event.done !== true) return;
  reply.finish = textOf(event.done_reason) ?? "stop";
  reply.isClosed = true;
  reply.count({ prompt: countOf(event.prompt_eval_count), generated: countOf(event.eval_count) });
}

function body({ settings, stop, logprobs, responseFormat }: WireRequest): RequestFields {
  return {
    options: { ...settings, ...(stop.length > 0 && { stop }) },
    ...(logprobs === undefined ? {} : { logprobs: true, top_logprobs: logprobs }),
    format: responseFormat && (responseFormat.schema ?? "json"),
  };
}

export const ollamaChat: ChatRoute = {
  path: (address) => address.root("/api/chat"),
  framing: "lines",
  read,
  body,
  messageFields: THOUGHT_FIELDS,
  conversation(prompt) {
    const { messages, toolChoice: choice } = prompt;
    const calls = messages.flatMap(({ toolCalls = [] }) => toolCalls);
    const toolNames = Object.fromEntries(calls.map(({ id, name }) => [id, name]));
    // It has no tool choice, so the choice is made by what it is offered.
    const offered = prompt.tools?.filter(({ name }) =>
      typeof choice === "object" ? name === choice.name : choice !== "none",
    );
    return {
      messages: messages.map((message) => messageOf(message, toolNames)),
      tools: toolsOf({ ...prompt, tools: offered }),
    };
  },
};

export const ollamaGenerate: RawRoute = {
  path: (address) => address.root("/api/generate"),
  framing: "lines",
  read,
  namesStop: false,
  keepsMarkers: false,
  body: (asked, markers) => ({ ...body(asked), raw: true, ...(markers.length > 0 && { think: false }) }),
  async render(chat, post) {
    // The field is meant for debugging, and a server that ignores it generates instead.
    const options = { ...fieldsOf(chat.options), num_predict: 1 };
    const answer = await post("/api/chat", { ...chat, options, stream: false, _debug_render_only: true });
    return fieldsOf(answer._debug_info).rendered_template;
  },
};
