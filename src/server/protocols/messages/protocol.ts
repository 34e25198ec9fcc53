/** Anthropic's Messages API. */
import { ANTHROPIC_ERRORS } from "../../error-formats.js";
import { PartStream } from "../part-stream.js";
import type { Protocol } from "../protocol.js";
import { unbounded } from "../request-parts.js";
import { MessageEvents } from "./events.js";
import { anthropicMessage } from "./message.js";
import { type MessagesRequest, readMessagesRequest } from "./request.js";
import { translateMessages } from "./translate.js";

const FIELDS: Record<string, string> = {
  responseFormat: "output_config.format",
  reasoningEffort: "output_config.effort",
};

export const MESSAGES_PROTOCOL: Protocol<MessagesRequest> = {
  path: "/messages",
  name: "messages",
  dialect: "anthropic",
  errors: ANTHROPIC_ERRORS,
  lengthFields: ["max_tokens"],
  lastEvent: /"type": ?"message_stop"/,
  read: readMessagesRequest,
  contents: ({ system, messages }) => [
    ["system", system],
    ...messages.map(({ content }, index): [string, unknown] => [`messages[${index}].content`, content]),
  ],
  fieldOf: (option) =>
    option.endsWith(".parameters") ? option.replace(/parameters$/, "input_schema") : FIELDS[option],
  checkBounded({ container, tools = [] }) {
    if (container) throw unbounded("container");
    const builtIn = tools.findIndex(({ type }) => (type ?? "custom") !== "custom");
    if (builtIn >= 0) throw unbounded(`tools[${builtIn}]`);
  },
  translate: translateMessages,
  whole: (call, [choice]) => anthropicMessage(call, choice),
  stream: (call) => new PartStream(call.exchange, new MessageEvents(call), call.settings.keepAlive),
};
