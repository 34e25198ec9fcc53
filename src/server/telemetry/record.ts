import { randomUUID } from "node:crypto";
import type { Span } from "@opentelemetry/api";
import type { Result } from "../../runtime/result.js";
import { type ModelUsage, sumUsage } from "../../runtime/usage.js";
import type { HttpHeaders } from "../../support/http.js";
import { type ApiError, UPSTREAM_ID_HEADER } from "../api-error.js";

/** What the log and the span of one request say. It holds no prompt, reply or key. */
export class RequestRecord {
  readonly id = `req_${randomUUID().replaceAll("-", "")}`;
  /** By OpenTelemetry's GenAI conventions, such as `chat`. Absent where no model is asked. */
  operation: string | undefined;
  /** As the request named it, without a strategy. */
  model: string | undefined;
  /** The whole spec. */
  strategy: string | undefined;
  /** Of the request's own fields, by the names of a span's attributes. */
  asked: Record<string, number | boolean | undefined> = {};
  /** Of the first choice. */
  outcome: Pick<Result, "confidence" | "stopReason"> | undefined;
  readonly finishReasons: string[] = [];
  readonly bills: Partial<ModelUsage>[] = [];
  readonly upstreamIds: string[] = [];
  error: { code: string; param: string | undefined } | undefined;
  /** What went wrong, where the client was not told. */
  readonly withheld: string[] = [];
  span: Span | undefined;
  /** For each of its upstream requests. */
  traceHeaders: HttpHeaders | undefined;
  seconds = 0;
  private readonly started = performance.now();

  get usage(): ModelUsage | undefined {
    return this.bills.length > 0 ? sumUsage(this.bills) : undefined;
  }

  answered({ result, finish }: { result: Result; finish: string }): void {
    this.outcome ??= { confidence: result.confidence, stopReason: result.stopReason };
    this.finishReasons.push(finish);
    this.upstreamIds.push(...(result.requestIds ?? []));
  }

  /** The message that a client gets may quote its request, so only the code and the field are kept of it. */
  failed({ code, param, withheld, headers }: ApiError): void {
    this.error = { code, param: param ?? undefined };
    if (withheld !== undefined) this.withheld.push(withheld);
    const upstreamId = headers[UPSTREAM_ID_HEADER];
    if (upstreamId !== undefined) this.upstreamIds.push(upstreamId);
  }

  end(): void {
    this.seconds = (performance.now() - this.started) / 1000;
  }
}
