/** The fields of a request to Anthropic's Messages API. */
import * as z from "zod/mini";
import { COMMON_FIELDS, checkedMessages, FIELD, type RequestOf, readFields, record } from "../fields.js";

const MESSAGES_FIELDS = {
  ...COMMON_FIELDS,
  messages: FIELD.messages,
  system: [z.union([z.string(), z.array(record)]), "a string or an array of text blocks"],
  max_tokens: FIELD.count,
  stop_sequences: [z.array(z.string()), "an array of strings"],
  tool_choice: FIELD.object,
  thinking: FIELD.object,
  output_config: FIELD.object,
  container: [z.union([z.string(), record]), "a string or an object"],
} as const;

export type MessagesRequest = RequestOf<typeof MESSAGES_FIELDS> & { messages: Record<string, unknown>[] };

export function readMessagesRequest(body: Record<string, unknown>): MessagesRequest {
  const request = readFields(MESSAGES_FIELDS, body);
  return { ...request, messages: checkedMessages(request.messages) };
}
