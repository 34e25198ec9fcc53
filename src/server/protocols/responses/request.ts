/** The fields of a request to OpenAI's Responses API. */
import * as z from "zod/mini";
import { COMMON_FIELDS, FIELD, type RequestOf, readFields, record } from "../fields.js";

const textOrObject = [z.union([z.string(), record]), "a string or an object"] as const;

const RESPONSES_FIELDS = {
  ...COMMON_FIELDS,
  input: [z.union([z.string(), z.array(record)]), "a string or an array of items"],
  instructions: FIELD.text,
  max_output_tokens: FIELD.count,
  tool_choice: textOrObject,
  parallel_tool_calls: FIELD.flag,
  text: FIELD.object,
  reasoning: FIELD.object,
  include: [z.array(z.string()), "an array of strings"],
  metadata: FIELD.object,
  store: FIELD.flag,
  stream_options: FIELD.object,
  background: FIELD.flag,
  previous_response_id: FIELD.text,
  conversation: textOrObject,
  prompt: FIELD.object,
} as const;

export type ResponsesRequest = RequestOf<typeof RESPONSES_FIELDS>;

export const readResponsesRequest = (body: Record<string, unknown>): ResponsesRequest =>
  readFields(RESPONSES_FIELDS, body);
