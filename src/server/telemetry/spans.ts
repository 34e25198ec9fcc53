/** One span for each request to a model, by OpenTelemetry's GenAI conventions. Without an SDK it records nothing. */
import type { IncomingHttpHeaders } from "node:http";
import { context, propagation, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import type { HttpHeaders } from "../../support/http.js";
import type { HttpExchange } from "../http/exchange.js";

const tracer = trace.getTracer("thinkfold");

const TRACEPARENT = /^[\da-f]{2}-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}$/;
const TRACESTATE = /^[ -~]{1,512}$/;

/** Baggage is left out: it may say who the user is. */
function traceHeadersIn({ traceparent, tracestate }: IncomingHttpHeaders): HttpHeaders | undefined {
  if (typeof traceparent !== "string" || !TRACEPARENT.test(traceparent)) return undefined;
  return typeof tracestate === "string" && TRACESTATE.test(tracestate) ? { traceparent, tracestate } : { traceparent };
}

export function startSpan({ request: { headers }, record, labels }: HttpExchange): void {
  const active = context.active();
  // An SDK that instruments `node:http` has a span for this request already.
  const isInner = trace.getSpan(active) !== undefined;
  const parent = isInner ? active : propagation.extract(active, headers);
  const span = tracer.startSpan(labels.route, { kind: isInner ? SpanKind.INTERNAL : SpanKind.SERVER }, parent);
  const own: IncomingHttpHeaders = {};
  propagation.inject(trace.setSpan(parent, span), own);
  record.span = span;
  // Without an SDK there is no span of ours between the client's and the upstream's.
  record.traceHeaders = traceHeadersIn(own) ?? traceHeadersIn(headers);
}

export function endSpan({ request, record, status }: HttpExchange): void {
  const { span, operation, model, finishReasons, upstreamIds } = record;
  if (!span?.isRecording()) return;
  const { usage } = record;
  if (operation) span.updateName(model ? `${operation} ${model}` : operation);
  span.setAttributes({
    "gen_ai.operation.name": operation,
    "gen_ai.provider.name": operation && "thinkfold",
    "gen_ai.request.model": model,
    ...record.asked,
    "gen_ai.response.finish_reasons": finishReasons.length > 0 ? finishReasons : undefined,
    "gen_ai.usage.input_tokens": usage && usage.promptTokens + usage.verifierTokens,
    "gen_ai.usage.output_tokens": usage?.generatedTokens,
    "gen_ai.usage.cache_read.input_tokens": usage?.cachedTokens,
    "gen_ai.usage.cache_creation.input_tokens": usage?.cacheWriteTokens,
    "gen_ai.usage.reasoning.output_tokens": usage?.reasoningTokens,
    "http.request.method": request.method,
    "http.response.status_code": status,
    "error.type": status >= 400 ? (record.error?.code ?? String(status)) : undefined,
    "thinkfold.request_id": record.id,
    "thinkfold.strategy": record.strategy,
    "thinkfold.confidence": record.outcome?.confidence ?? undefined,
    "thinkfold.stop_reason": record.outcome?.stopReason,
    "thinkfold.cost": usage?.cost,
    "thinkfold.upstream_request_ids": upstreamIds.length > 0 ? upstreamIds : undefined,
  });
  // To a server's span, a 4xx is the client's error.
  if (status >= 500) span.setStatus({ code: SpanStatusCode.ERROR });
  span.end();
}
