import type { Gate } from "../gate.js";
import type { Exchange } from "../http/exchange.js";
import type { Metrics } from "../metrics.js";
import type { ServeSettings } from "../settings.js";
import type { ChatRequest } from "./fields.js";
import type { Target } from "./target.js";

/** A chat request that has been read, and what it takes to answer it. */
export interface ChatCall {
  exchange: Exchange;
  request: ChatRequest;
  target: Target;
  gate: Gate;
  metrics: Metrics;
  settings: ServeSettings;
}
