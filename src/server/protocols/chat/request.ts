/** The fields of a chat completion's request. */
import * as z from "zod/mini";
import { COMMON_FIELDS, checkedMessages, FIELD, type RequestOf, readFields, record } from "../fields.js";

const CHAT_FIELDS = {
  ...COMMON_FIELDS,
  messages: FIELD.messages,
  stream_options: [
    z.looseObject({ include_usage: z.nullish(z.boolean()) }),
    "an object such as { include_usage: true }",
  ],
  n: FIELD.count,
  max_tokens: FIELD.count,
  max_completion_tokens: FIELD.count,
  stop: [z.union([z.string(), z.array(z.string())]), "a string or an array of strings"],
  logprobs: FIELD.flag,
  top_logprobs: FIELD.integer,
  tool_choice: [z.union([z.string(), record]), "a string or an object"],
  parallel_tool_calls: FIELD.flag,
  response_format: FIELD.object,
  reasoning_effort: FIELD.text,
} as const;

export type ChatRequest = RequestOf<typeof CHAT_FIELDS> & { messages: Record<string, unknown>[] };

export function readChatRequest(body: Record<string, unknown>): ChatRequest {
  const request = readFields(CHAT_FIELDS, body);
  return { ...request, messages: checkedMessages(request.messages) };
}
