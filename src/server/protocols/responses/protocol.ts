/** OpenAI's Responses API. */
import { RESPONSES_ERRORS } from "../../error-formats.js";
import type { CompletionChoice } from "../../run-plans.js";
import { PartStream } from "../part-stream.js";
import type { Protocol } from "../protocol.js";
import { partsOfReply } from "../reply-parts.js";
import { unbounded } from "../request-parts.js";
import { ResponseEvents } from "./events.js";
import { itemType } from "./input.js";
import { RecentItems } from "./recent-items.js";
import { type ResponsesRequest, readResponsesRequest } from "./request.js";
import { ResponseDraft } from "./response.js";
import { translateResponses } from "./translate.js";

const FIELDS: Record<string, string> = {
  messages: "input",
  maxTokens: "max_output_tokens",
  responseFormat: "text.format",
  reasoningEffort: "reasoning.effort",
};

function checkBounded(request: ResponsesRequest): void {
  const stored = (["previous_response_id", "conversation", "prompt"] as const).find((name) => request[name]);
  if (stored) throw unbounded(stored);
  const { input, tools = [] } = request;
  const reference = Array.isArray(input) ? input.findIndex((item) => itemType(item) === "item_reference") : -1;
  if (reference >= 0) throw unbounded(`input[${reference}]`);
  const builtIn = tools.findIndex(({ type }) => type !== "function" && type !== "custom");
  if (builtIn >= 0) throw unbounded(`tools[${builtIn}]`);
}

/** Each server has its own, as it remembers what it wrote. */
export function responsesProtocol(): Protocol<ResponsesRequest> {
  const recent = new RecentItems();
  return {
    path: "/responses",
    name: "responses",
    dialect: "responses",
    errors: RESPONSES_ERRORS,
    lengthFields: ["max_output_tokens"],
    lastEvent: /"type": ?"response\.(completed|incomplete|failed)"/,
    read: readResponsesRequest,
    contents: ({ input, prompt }) => [
      ...(Array.isArray(input) ? input : []).flatMap(({ content, output }, index): [string, unknown][] => [
        [`input[${index}].content`, content],
        [`input[${index}].output`, output],
      ]),
      ["prompt", prompt],
    ],
    fieldOf: (option) => FIELDS[option],
    checkBounded,
    translate: (request, recipient) => translateResponses(request, recipient, recent),
    whole(call, [choice]: readonly [CompletionChoice]) {
      const draft = new ResponseDraft(call, recent);
      for (const part of partsOfReply(choice)) draft.add(part);
      return draft.ended(choice);
    },
    stream(call) {
      const { exchange, settings } = call;
      const events = new ResponseEvents(exchange, new ResponseDraft(call, recent));
      return new PartStream(exchange, events, settings.keepAlive);
    },
  };
}
