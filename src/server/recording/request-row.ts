/** A request, whatever protocol it came by, as a row that `eval --match` reads: the fields of a chat completion. */

import { turnsOf } from "../../datasets/posed.js";
import { buildDataset } from "../../datasets/questions/build.js";
import { SETTING_COLUMNS } from "../../datasets/questions/request-settings.js";
import { formatFieldOf, openAiChat } from "../../models/remote/wire/openai.js";
import type { Message, ReplySettings } from "../../runtime/prompt.js";
import type { AnyOptions } from "../../session/options/table.js";
import { isObject } from "../../support/json-value.js";
import { omit } from "../../support/pick.js";
import { tableOfRows } from "../../tables/read-table.js";

export interface RecordedRequest {
  messages: readonly Message[];
  reply: ReplySettings;
  options: Pick<AnyOptions, "answerType" | "choices" | keyof typeof SETTING_COLUMNS>;
}

/** Any other would name a file or a URL, which eval must not open for a client. */
function isInlineImage({ type, image_url: image }: Record<string, unknown>): boolean {
  return type === "image_url" && isObject(image) && typeof image.url === "string" && image.url.startsWith("data:");
}

/** A provider's own fields, such as a signed thought, mean nothing to another model. */
function withoutExtras({ toolCalls, ...message }: Message): Message {
  return { ...omit(message, ["extra"]), toolCalls: toolCalls?.map((call) => omit(call, ["extra"])) };
}

/** One line of JSON. Undefined, or an error, where eval could not pose the same request again. */
export function lineOf({ messages, reply, options }: RecordedRequest, time: Date): string | undefined {
  if (!messages.every(({ attachments = [] }) => attachments.every(isInlineImage))) return undefined;
  const { answerType, choices } = options;
  const settings = Object.entries(SETTING_COLUMNS).map(([option, column]) => [
    column,
    options[option as keyof typeof SETTING_COLUMNS],
  ]);
  const line = JSON.stringify({
    recorded: time.toISOString(),
    ...openAiChat.conversation({ ...reply, messages: messages.map(withoutExtras) }),
    response_format: formatFieldOf(reply.responseFormat),
    stop: reply.stop,
    thinkfold: (answerType ?? choices) && { answer_type: answerType, choices },
    ...Object.fromEntries(settings),
  });
  // It is read back now, so that no request can spoil the file. An assistant's last message would pass for a gold answer.
  const [posed] = buildDataset("", tableOfRows([JSON.parse(line)], ""), undefined, { asRequests: true }).questions;
  return posed && turnsOf(posed).length === messages.length ? line : undefined;
}
