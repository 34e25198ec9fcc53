import type { RoutedCall } from "../run-plans.js";
import type { ChatRequest } from "./fields.js";

/** A routed call in OpenAI's chat format. */
export interface ChatCall extends RoutedCall {
  request: ChatRequest;
}
