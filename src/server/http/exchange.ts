import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import type { ApiError } from "../api-error.js";
import { NO_STRATEGY } from "../defaults.js";
import { type ErrorFormat, OPENAI_ERRORS } from "../error-formats.js";
import { RequestRecord } from "../telemetry/record.js";

/** How long a refused client may go on sending: it reads the refusal only if the connection is not reset under it. */
const LINGER_MS = 2000;

/** Made once, as a stack trace is dear. */
const GONE = new Error("The client has gone.");

/** One request and its reply. */
export class HttpExchange {
  /** For the metrics, so each has few values. */
  readonly labels = { route: "other", model: "", strategy: NO_STRATEGY };
  readonly record = new RequestRecord();
  /** Those of the protocol that the client speaks. */
  errors: ErrorFormat = OPENAI_ERRORS;
  /** How many events its stream has had, for a protocol that numbers them. */
  eventCount = 0;
  /** What the reply came to, where its headers said otherwise: a stream that fails began with 200. */
  outcome: number | undefined;
  /** The reply is an event stream that has begun. */
  streaming = false;
  private readonly controller = new AbortController();
  private keepingAlive: NodeJS.Timeout | undefined;

  constructor(
    readonly request: IncomingMessage,
    readonly response: ServerResponse,
  ) {
    response.setHeader("x-request-id", this.record.id);
    // A pipelined request that waits behind another is never told that its connection has closed.
    if (!response.socket) {
      const closed = (): void => void response.destroy().emit("close");
      request.socket.once("close", closed);
      response.once("socket", () => request.socket.off("close", closed));
    }
    response.on("close", () => {
      clearInterval(this.keepingAlive);
      if (response.writableFinished) return;
      this.outcome ??= 499;
      this.stop(GONE);
    });
  }

  /** Aborted when there is no more reason to work on it. */
  get signal(): AbortSignal {
    return this.controller.signal;
  }

  get status(): number {
    return this.outcome ?? this.response.statusCode;
  }

  get isOver(): boolean {
    return this.response.writableEnded || this.response.destroyed;
  }

  stop(reason: unknown): void {
    this.controller.abort(reason);
  }

  send(status: number, body: string | Buffer, headers: OutgoingHttpHeaders): void {
    if (this.isOver) return;
    this.response.writeHead(status, { ...headers, "content-length": Buffer.byteLength(body) }).end(body);
  }

  json(status: number, value: unknown, headers?: OutgoingHttpHeaders): void {
    this.send(status, JSON.stringify(value), { "content-type": "application/json", ...headers });
  }

  /** The first write sends the headers. Until then a failure can still have its own status. */
  write(text: string | Buffer, headers?: OutgoingHttpHeaders): boolean {
    if (this.isOver) return true;
    if (!this.streaming) {
      this.streaming = true;
      this.response.writeHead(200, {
        "content-type": "text/event-stream",
        "cache-control": "no-cache",
        // nginx would otherwise hold the keep-alives back.
        "x-accel-buffering": "no",
        ...headers,
      });
    }
    return this.response.write(text);
  }

  /** An event of a protocol that names each one by its type. */
  event(data: { type: string } & Record<string, unknown>): void {
    this.eventCount++;
    this.write(`event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`);
  }

  keepAlive(seconds: number, beat: () => void): void {
    if (!this.isOver) this.keepingAlive = setInterval(beat, seconds * 1000);
  }

  /** Ends the work, and says why. */
  fail(error: ApiError): void {
    this.stop(error);
    if (this.isOver) return;
    this.outcome = error.status;
    const { request, response, errors, record } = this;
    record.failed(error);
    if (this.streaming) response.end(errors.event(error, this.eventCount));
    // A file has no place for an error, and must not pass for whole.
    else if (response.headersSent) response.destroy();
    else this.json(error.status, errors.body(error, record.id), error.headers);
    if (!request.complete) setTimeout(() => request.complete || request.destroy(), LINGER_MS).unref();
  }
}
