/** OpenAI's Responses API, with nothing stored on the server: a turn's reasoning comes back encrypted, and is sent again. */

import type { Message, ResponseFormat } from "../../../runtime/prompt.js";
import { countOf, fieldsOf, listOf, mergedFields, type RequestFields, textOf } from "../fields.js";
import { scoredIn } from "./logprobs.js";
import type { WireReply } from "./reply.js";
import { type ChatRoute, nonEmpty } from "./route.js";
import { THOUGHT_FIELDS, thoughtsIn } from "./unknown-fields.js";

/** The route refuses a lower limit. A reply is still cut at ours. */
const MIN_OUTPUT_TOKENS = 16;

/** A part that is not a chat image or file is taken to be in this route's own shape. */
function partOf(part: RequestFields): RequestFields {
  const { url, detail = "auto" } = fieldsOf(part.image_url);
  if (part.type === "image_url") return { type: "input_image", image_url: url, detail };
  return part.type === "file" ? { type: "input_file", ...fieldsOf(part.file) } : part;
}

function itemsOf({ role, content: text, toolCalls = [], toolCallId, attachments = [] }: Message): RequestFields[] {
  const words = text === "" ? [] : [{ type: "input_text", text }];
  const content = attachments.length === 0 ? text : [...words, ...attachments.map(partOf)];
  if (role === "tool") return [{ type: "function_call_output", call_id: toolCallId, output: content }];
  const calls = toolCalls.map(({ id, name, arguments: written }, index) => {
    return { type: "function_call", call_id: id ?? `call_${index}`, name, arguments: written };
  });
  const said = content === "" && calls.length > 0 ? [] : [{ role, content }];
  return [...thoughtsIn(toolCalls, ["reasoning"]), ...said, ...calls];
}

function formatOf({ schema, name = "answer", strict = false }: ResponseFormat): RequestFields {
  return schema ? { type: "json_schema", name, schema, strict } : { type: "json_object" };
}

function readItem(event: RequestFields, reply: WireReply): void {
  const { type, id, summary, encrypted_content, call_id, name, arguments: written } = fieldsOf(event.item);
  const isDone = event.type === "response.output_item.done";
  // Without its content, an item could only be looked up on a server that did not store it.
  if (type === "reasoning" && isDone && encrypted_content)
    reply.thoughts.push({ type, id, summary, encrypted_content });
  if (type !== "function_call") return;
  const call = { index: countOf(event.output_index), id: textOf(call_id), name: textOf(name) };
  reply.addCall({ ...call, written: isDone ? textOf(written) : undefined });
}

function readEnd({ status, error, incomplete_details, usage }: RequestFields, reply: WireReply): void {
  const { input_tokens, input_tokens_details, output_tokens, output_tokens_details } = fieldsOf(usage);
  const { cached_tokens, cache_write_tokens } = fieldsOf(input_tokens_details);
  reply.error ??= error;
  reply.finish = status === "failed" ? "error" : (textOf(fieldsOf(incomplete_details).reason) ?? "stop");
  reply.isClosed = true;
  reply.count({
    prompt: countOf(input_tokens),
    cached: countOf(cached_tokens),
    cacheWrite: countOf(cache_write_tokens),
    generated: countOf(output_tokens),
    reasoning: countOf(fieldsOf(output_tokens_details).reasoning_tokens),
  });
}

function read(event: RequestFields, reply: WireReply): void {
  const delta = textOf(event.delta) ?? "";
  switch (event.type) {
    case "response.output_text.delta":
      reply.add("", delta, scoredIn(event.logprobs));
      break;
    case "response.reasoning_text.delta":
    case "response.reasoning_summary_text.delta":
      reply.add(delta, "");
      break;
    case "response.refusal.delta":
      reply.addRefusal(delta);
      break;
    case "response.function_call_arguments.delta":
      reply.addCall({ index: countOf(event.output_index), written: delta });
      break;
    case "response.output_text.annotation.added": {
      const { type, ...cited } = fieldsOf(event.annotation);
      if (type === "url_citation") reply.annotations.push({ type, url_citation: cited });
      break;
    }
    case "response.output_item.added":
    case "response.output_item.done":
      readItem(event, reply);
      break;
    case "response.completed":
    case "response.incomplete":
    case "response.failed":
      readEnd(fieldsOf(event.response), reply);
      break;
    default:
      reply.error ??= event.error ?? (event.type === "error" ? event : undefined);
  }
}

export const openAiResponses: ChatRoute = {
  // On Azure this route names its deployment in the body alone.
  path: (address) => address.api("/responses").replace(/\/deployments\/[^/]+/, ""),
  framing: "events",
  takesStop: () => false,
  read,
  messageFields: THOUGHT_FIELDS,
  conversation({ messages: given, tools: offered, toolChoice: choice, parallelToolCalls }) {
    const messages = given.flatMap(itemsOf);
    // Unlike the chat route, it takes a tool to be strict unless it is told.
    const tools = nonEmpty(offered)?.map(({ parameters = null, strict = false, ...tool }) => {
      return { type: "function", ...tool, parameters, strict };
    });
    if (!tools) return { messages };
    const tool_choice = typeof choice === "object" ? { type: "function", ...choice } : choice;
    const include = ["reasoning.encrypted_content"];
    return { messages, tools, tool_choice, parallel_tool_calls: parallelToolCalls, include };
  },
  body: ({ settings, logprobs, responseFormat }) => ({
    ...settings,
    top_logprobs: logprobs,
    text: responseFormat && { format: formatOf(responseFormat) },
  }),
  /** A dialect's fields, and a caller's, have the chat route's names. */
  complete({ messages, max_tokens, max_completion_tokens, reasoning_effort, verbosity, ...rest }) {
    const limit = countOf(max_completion_tokens ?? max_tokens ?? rest.max_output_tokens);
    const logprobs = rest.top_logprobs === undefined ? [] : ["message.output_text.logprobs"];
    const body = mergedFields({ store: false }, rest, {
      input: messages,
      max_output_tokens: limit && Math.max(MIN_OUTPUT_TOKENS, limit),
      reasoning: reasoning_effort === undefined ? undefined : { effort: reasoning_effort },
      text: verbosity === undefined ? undefined : { verbosity },
      include: nonEmpty([...listOf(rest.include), ...logprobs]),
    });
    return { body: { ...body, seed: undefined, stream_options: undefined }, leftOut: [] };
  },
};
