import type { AdmissionQueue } from "../admission-queue.js";
import type { HttpExchange } from "../http/exchange.js";
import type { Metrics } from "../metrics.js";
import type { ServeSettings } from "../settings.js";
import type { ChatRequest } from "./fields.js";
import type { ChatTarget } from "./target.js";

/** A chat request that has been read, and what it takes to answer it. */
export interface ChatCall {
  exchange: HttpExchange;
  request: ChatRequest;
  target: ChatTarget;
  gate: AdmissionQueue;
  metrics: Metrics;
  settings: ServeSettings;
}
