/** The line that the log has for each request. */
import type { HttpExchange } from "../http/exchange.js";

export type LogEntry = Record<string, unknown>;

const MAX_NAME_LENGTH = 200;

/** Health checks and scrapes come every few seconds, and would bury the rest. */
const UNLOGGED_ROUTES = ["health", "metrics"];

export function isLogged({ status, labels, record }: HttpExchange, which: "all" | "failed" = "all"): boolean {
  return status >= 400 || record.withheld.length > 0 || (which === "all" && !UNLOGGED_ROUTES.includes(labels.route));
}

/** A field that does not apply is undefined, so JSON leaves it out. A query may hold a key, so it is left out too. */
export function logEntryOf({ request, status, labels, record }: HttpExchange): LogEntry {
  const { usage, withheld, upstreamIds } = record;
  return {
    time: new Date().toISOString(),
    id: record.id,
    method: request.method,
    path: request.url?.split("?", 1)[0]?.slice(0, MAX_NAME_LENGTH),
    route: labels.route,
    status,
    seconds: Math.round(record.seconds * 1e4) / 1e4,
    model: record.model?.slice(0, MAX_NAME_LENGTH),
    strategy: record.strategy,
    promptTokens: usage?.promptTokens,
    cachedTokens: usage?.cachedTokens,
    generatedTokens: usage?.generatedTokens,
    reasoningTokens: usage?.reasoningTokens || undefined,
    verifierTokens: usage?.verifierTokens || undefined,
    cost: usage?.cost,
    confidence: record.outcome?.confidence,
    stopReason: record.outcome?.stopReason,
    traceId: record.traceHeaders?.traceparent?.slice(3, 35),
    upstreamRequestIds: upstreamIds.length > 0 ? upstreamIds : undefined,
    error: record.error?.code,
    param: record.error?.param,
    cause: withheld.length > 0 ? withheld.join(" ") : undefined,
  };
}
