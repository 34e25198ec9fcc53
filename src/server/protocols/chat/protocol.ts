/** OpenAI's chat completions. */
import { OPENAI_ERRORS } from "../../error-formats.js";
import type { Protocol } from "../protocol.js";
import { ChunkStream } from "./chunk-stream.js";
import { completion } from "./completion.js";
import { translateChat } from "./conversation.js";
import { type ChatRequest, readChatRequest } from "./request.js";

export const CHAT_PROTOCOL: Protocol<ChatRequest> = {
  path: "/chat/completions",
  name: "chat",
  errors: OPENAI_ERRORS,
  lengthFields: ["max_tokens", "max_completion_tokens"],
  lastEvent: /^data: ?\[DONE\]|"finish_reason": ?"/m,
  read: readChatRequest,
  contents: ({ messages }) => messages.map(({ content }, index) => [`messages[${index}].content`, content]),
  fieldOf(option, { max_completion_tokens }) {
    if (option === "responseFormat") return "response_format";
    if (option === "maxTokens" && max_completion_tokens !== undefined) return "max_completion_tokens";
    return option.endsWith(".parameters") ? option.replace(/parameters$/, "function.parameters") : undefined;
  },
  translate: translateChat,
  whole: completion,
  stream: (call) => new ChunkStream(call),
};
