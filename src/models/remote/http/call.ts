/** One request to a model server, from its wait in the queue to its last byte, with its timeouts. */
import type { ConnectionError, HttpHandler, HttpHeaders, PendingRequest } from "../../../support/http.js";
import type { HttpClient, HttpRequest } from "../../../support/http-client.js";
import type { Address } from "./address.js";
import { HttpFailure } from "./failure.js";
import type { RequestQueue } from "./request-queue.js";

export interface UpstreamRequest extends HttpRequest {
  /** It goes ahead of others in the queue, so that new questions do not starve one that has begun. */
  urgent?: boolean | undefined;
  /** Seconds to the first sign of progress, in place of the user's timeout. */
  timeout?: number | undefined;
}

/** What the calls to one server share. */
export interface CallHost {
  address: Address;
  limits: Record<"timeout" | "idleTimeout", number>;
  client: HttpClient;
  queue: RequestQueue;
  /** Those that are waiting or in flight. */
  calls: Set<HttpCall>;
  refused(status: number, headers: HttpHeaders, body: string): HttpFailure;
}

const MAX_ERROR_BYTES = 64 * 1024;
const MAX_DRAIN_SECONDS = 1;

/** Its handler gets only a 2xx response. Any other status reaches it as a failure. */
export class HttpCall implements HttpHandler, PendingRequest {
  /** The server may have begun work on it, and has not refused it. */
  billable = false;
  private state: "waiting" | "started" | "answered" | "streaming" | "over" = "waiting";
  private pending: PendingRequest | undefined;
  private timer: NodeJS.Timeout | undefined;
  private errorResponse: { status: number; headers: HttpHeaders; chunks: Buffer[]; bytes: number } | undefined;

  constructor(
    private readonly host: CallHost,
    private readonly request: UpstreamRequest,
    private readonly handler: HttpHandler<HttpFailure>,
  ) {
    host.calls.add(this);
    host.queue.enter(this.start, request.urgent ? 0 : 1);
  }

  private readonly start = (): void => {
    const { timeout = this.host.limits.timeout } = this.request;
    this.state = "started";
    this.failAfter(timeout, `sent no reply within ${timeout} seconds. Raise --timeout, or lower --max-requests.`);
    this.pending = this.host.client.send(this.request, this);
  };

  /** Restarts the idle timeout. The handler calls it for content, and not for a keep-alive comment. */
  progress(): void {
    if (this.state === "streaming") this.timer?.refresh();
    if (this.state !== "answered") return;
    const seconds = this.host.limits.idleTimeout;
    this.state = "streaming";
    this.failAfter(seconds, `fell silent for ${seconds} seconds in a reply. Raise --idle-timeout if it is slow.`);
  }

  /** The reply is whole. Waits briefly for the stream to end, so that the connection can be used again. */
  drain(): void {
    if (this.state !== "over") this.failAfter(MAX_DRAIN_SECONDS, "did not end its stream.");
  }

  resume(): void {
    this.pending?.resume();
  }

  cancel(): void {
    if (this.state === "over") return;
    const { calls, queue } = this.host;
    clearTimeout(this.timer);
    this.pending?.cancel();
    calls.delete(this);
    if (this.state === "waiting") queue.withdraw(this.start);
    else queue.leave();
    this.state = "over";
  }

  /** An error response that has begun is reported in place of `failure`, as it says more. */
  abort(failure: HttpFailure): void {
    this.finish(this.refusal() ?? failure);
  }

  sent(): void {
    this.billable = true;
  }

  head(status: number, headers: HttpHeaders): void {
    this.state = "answered";
    this.billable = status < 300;
    if (this.billable) this.handler.head(status, headers);
    else {
      this.errorResponse = { status, headers, chunks: [], bytes: 0 };
      this.progress();
    }
  }

  data(chunk: Buffer): boolean {
    const { errorResponse } = this;
    if (!errorResponse) return this.handler.data(chunk);
    errorResponse.chunks.push(chunk);
    errorResponse.bytes += chunk.length;
    if (errorResponse.bytes > MAX_ERROR_BYTES) this.end();
    return true;
  }

  end(): void {
    this.finish(this.refusal());
  }

  fail({ message: reason, kind }: ConnectionError): void {
    const { shown } = this.host.address;
    const message =
      kind === "broken"
        ? `The connection to ${shown} broke (${reason}). Check the server's log.`
        : `Cannot reach ${shown} (${reason}). Check --base-url, and that the server is running.`;
    // With no response, the server had most likely closed a kept connection before the request reached it.
    this.billable &&= this.state !== "started";
    this.abort(new HttpFailure(502, message, { retryable: kind !== "permanent" }));
  }

  private finish(failure: HttpFailure | undefined): void {
    if (this.state === "over") return;
    this.cancel();
    if (failure) this.handler.fail(failure);
    else this.handler.end();
  }

  private refusal(): HttpFailure | undefined {
    if (!this.errorResponse) return undefined;
    const { status, headers, chunks } = this.errorResponse;
    return this.host.refused(status, headers, Buffer.concat(chunks).toString());
  }

  private failAfter(seconds: number, problem: string): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(
      () => this.abort(new HttpFailure(504, `${this.host.address.shown} ${problem}`, { retryable: true })),
      seconds * 1000,
    );
  }
}
