/** OpenAI's chat and completions routes, with the fields that the servers which copy them have added. */

import type { Message, Prompt, ResponseFormat } from "../../../runtime/prompt.js";
import { isObject } from "../../../support/json-value.js";
import { countOf, fieldsOf, listOf, type RequestFields, textOf } from "../fields.js";
import { scoredIn } from "./logprobs.js";
import type { Counts, WireReply } from "./reply.js";
import { type ChatRoute, nonEmpty, type RawRoute } from "./route.js";
import { gather, unknownIn } from "./unknown-fields.js";

const MESSAGE_FIELDS = new Set(
  "role content channel reasoning reasoning_content refusal annotations tool_calls".split(" "),
);
const CALL_FIELDS = new Set(["index", "id", "type", "function"]);

function messageOf({ role, content, name, toolCalls, toolCallId, attachments, extra }: Message): RequestFields {
  const parts = attachments?.length && [...(content === "" ? [] : [{ type: "text", text: content }]), ...attachments];
  const calls = nonEmpty(toolCalls)?.map(({ id, extra, ...call }, index) => ({
    ...extra,
    id: id ?? `call_${index}`,
    type: "function",
    function: call,
  }));
  return { ...extra, role, content: parts || content, name, tool_calls: calls, tool_call_id: toolCallId };
}

export function toolsOf({ tools }: Prompt): RequestFields[] | undefined {
  return nonEmpty(tools)?.map((tool) => ({ type: "function", function: tool }));
}

export function formatFieldOf(format: ResponseFormat | undefined): RequestFields | undefined {
  if (!format?.schema) return format && { type: "json_object" };
  const { schema, name = "answer", strict } = format;
  return { type: "json_schema", json_schema: { name, schema, strict } };
}

export function countsIn(usage: RequestFields): Counts {
  const prompt = countOf(usage.prompt_tokens);
  const written = countOf(usage.completion_tokens);
  // Reasoning is nearly always part of the completion's count. Where it is not, the total shows it.
  const total = countOf(usage.total_tokens) ?? 0;
  const generated = written === undefined || prompt === undefined ? written : Math.max(written, total - prompt);
  const { cached_tokens, cache_write_tokens } = fieldsOf(usage.prompt_tokens_details);
  const reasoning = countOf(fieldsOf(usage.completion_tokens_details).reasoning_tokens ?? usage.reasoning_tokens);
  return {
    prompt,
    cached: countOf(cached_tokens ?? usage.prompt_cache_hit_tokens),
    cacheWrite: countOf(cache_write_tokens),
    generated,
    reasoning: reasoning ?? ((generated ?? 0) - (written ?? 0) || undefined),
  };
}

/** llama.cpp's running counts. */
function countsInTimings(timings: RequestFields): Counts {
  const cached = countOf(timings.cache_n);
  const read = countOf(timings.prompt_n);
  return { prompt: read && read + (cached ?? 0), cached, generated: countOf(timings.predicted_n) };
}

/** Mistral's thinking models send their content as parts, with a thought's own parts inside one. */
function readParts(parts: readonly RequestFields[], reply: WireReply): void {
  const textIn = (some: readonly unknown[]): string => some.map((part) => textOf(fieldsOf(part).text) ?? "").join("");
  reply.add(textIn(parts.flatMap(({ thinking }) => listOf(thinking))), textIn(parts));
}

function read(event: RequestFields, reply: WireReply): void {
  const choice = fieldsOf(listOf(event.choices)[0]);
  reply.error ??= event.error ?? choice.error ?? (event.object === "error" ? event : fieldsOf(event.x_groq).error);
  const delta = fieldsOf(choice.delta ?? choice.message);
  // Some servers send the same thought in both fields.
  const thought = textOf(delta.reasoning_content) ?? textOf(delta.reasoning) ?? "";
  const text = textOf(delta.content) ?? textOf(choice.text) ?? "";
  reply.add(thought, text, scoredIn(choice.logprobs));
  reply.addRefusal(textOf(delta.refusal) ?? "");
  for (const annotation of listOf(delta.annotations)) reply.annotations.push(annotation);
  if (Array.isArray(delta.content)) readParts(delta.content.map(fieldsOf), reply);
  const unknown = unknownIn(delta, MESSAGE_FIELDS);
  if (unknown) reply.extra = gather(reply.extra ?? {}, unknown);
  for (const call of listOf(delta.tool_calls).map(fieldsOf)) {
    const { index, id, function: called } = call;
    const { name, arguments: given } = fieldsOf(called);
    const written = isObject(given) ? JSON.stringify(given) : textOf(given);
    const extra = unknownIn(call, CALL_FIELDS);
    reply.addCall({ index: countOf(index), id: textOf(id), name: textOf(name), written, extra });
  }
  reply.finish ??= textOf(choice.finish_reason);
  reply.stopString ??= textOf(choice.stop_reason) ?? textOf(choice.matched_stop);
  if (isObject(event.usage)) reply.count(countsIn(event.usage));
  else if (isObject(event.timings)) reply.count(countsInTimings(event.timings));
}

export const openAiChat: ChatRoute = {
  path: (address) => address.api("/chat/completions"),
  framing: "events",
  takesChoices: true,
  read,
  conversation(prompt) {
    const { toolChoice: choice, parallelToolCalls } = prompt;
    const messages = prompt.messages.map(messageOf);
    const tools = toolsOf(prompt);
    if (!tools) return { messages };
    const tool_choice = typeof choice === "object" ? { type: "function", function: choice } : choice;
    return { messages, tools, tool_choice, parallel_tool_calls: parallelToolCalls };
  },
  body: ({ settings, stop, logprobs, responseFormat }) => ({
    ...settings,
    stop: nonEmpty(stop),
    ...(logprobs === undefined ? {} : { logprobs: true, top_logprobs: logprobs }),
    response_format: formatFieldOf(responseFormat),
  }),
};

/** vLLM's and SGLang's. */
export const completions: RawRoute = {
  path: (address) => address.api("/completions"),
  framing: "events",
  takesChoices: true,
  read,
  namesStop: true,
  keepsMarkers: true,
  body: ({ settings, stop, logprobs, responseFormat }, markers) => ({
    ...settings,
    stop: nonEmpty(stop),
    logprobs,
    response_format: formatFieldOf(responseFormat),
    // The template has put in the start-of-text token already.
    add_special_tokens: false,
    ...(markers.length > 0 ? { skip_special_tokens: false, spaces_between_special_tokens: false } : {}),
  }),
  async render({ model, messages, chat_template_kwargs, reasoning_effort }, post) {
    const kwargs = { reasoning_effort, ...fieldsOf(chat_template_kwargs) };
    const { tokens } = await post("/tokenize", {
      ...{ model, messages },
      ...{ add_generation_prompt: true, chat_template_kwargs: kwargs },
    });
    const { prompt, text } = await post("/detokenize", { model, tokens, skip_special_tokens: false });
    return prompt ?? text;
  },
};
