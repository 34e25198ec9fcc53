/** One HTTP request, from its wait at the gate to its last byte. It follows no redirect, so the key goes nowhere else. */
import type { Dispatcher } from "undici";
import { messageOf } from "../../../support/errors.js";
import { fieldsOf, textOf } from "../fields.js";
import { type Headers, HttpFailure } from "./failure.js";
import type { HttpConnection } from "./line.js";
import type { Upstream } from "./upstream.js";

export interface Request {
  path: string;
  headers: Headers;
  /** Absent for a GET. */
  body?: string | undefined;
  /** It has failed before, or finishes what is paid for. */
  urgent?: boolean | undefined;
  /** Seconds to the first sign of progress, where that is not the user's timeout. */
  timeout?: number | undefined;
}

/** Hears of a 2xx answer, and of any failure. After `end`, `fail` or a cancellation it hears nothing. */
export interface Receiver {
  head(status: number, headers: Headers): void;
  /** False holds the rest back until `resume`. */
  data(chunk: Buffer): boolean;
  end(): void;
  fail(failure: HttpFailure): void;
}

const MAX_ERROR_BYTES = 64 * 1024;
const LINGER_SECONDS = 1;
const KEPT_HEADERS = /^(content-type|location|retry-after(-ms)?|x-should-retry|(x-)?request-id|x-ratelimit-.*)$/;
const UNREACHABLE = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|UND_ERR_CONNECT_TIMEOUT)$/;
const LASTING = /CERT|SSL|TLS|SIGNATURE|ENOTFOUND|INVALID_ARG|^HPE_INVALID_CONSTANT/;

function headersOf(raw: readonly Buffer[]): Headers {
  const headers: Headers = {};
  for (let index = 0; index < raw.length; index += 2) {
    const name = String(raw[index]).toLowerCase();
    if (KEPT_HEADERS.test(name)) headers[name] = String(raw[index + 1]);
  }
  return headers;
}

export class HttpCall implements Dispatcher.DispatchHandlers {
  /** The server may have begun work on it, and has not refused it. */
  billable = false;
  resume: () => void = () => {};
  private line: HttpConnection | undefined;
  private timer: NodeJS.Timeout | undefined;
  private hasAnswered = false;
  private hasProgressed = false;
  private over = false;
  private refused: { status: number; headers: Headers; chunks: Buffer[]; bytes: number } | undefined;

  constructor(
    private readonly upstream: Upstream,
    private readonly request: Request,
    private readonly receiver: Receiver,
  ) {}

  readonly start = (): void => {
    const { path, headers, body, timeout = this.upstream.limits.timeout } = this.request;
    this.line = this.upstream.takeLine();
    this.allow(timeout, `sent no reply within ${timeout} seconds. Raise --timeout, or lower --max-requests.`);
    this.line.client.dispatch({ path, headers, body: body ?? null, method: body === undefined ? "GET" : "POST" }, this);
  };

  /** The receiver has had something of substance. A keep-alive comment is not that. */
  progress(): void {
    if (this.over) return;
    const { idleTimeout } = this.upstream.limits;
    if (this.hasProgressed) this.timer?.refresh();
    else
      this.allow(idleTimeout, `fell silent for ${idleTimeout} seconds in a reply. Raise --idle-timeout if it is slow.`);
    this.hasProgressed = true;
  }

  /** The reply is whole. The connection is worth a short wait, as it can be used again. */
  linger(): void {
    if (!this.over) this.allow(LINGER_SECONDS, "did not end its stream.");
  }

  /** Closing the connection is what tells a server to stop generating. */
  cancel(): void {
    this.close(false);
  }

  abort(failure: HttpFailure): void {
    if (this.close(false)) this.receiver.fail(failure);
  }

  onConnect(): void {
    this.billable = true;
  }

  onHeaders(status: number, raw: Buffer[], resume: () => void): boolean {
    if (status < 200 || this.over) return true;
    const headers = headersOf(raw);
    this.resume = resume;
    this.hasAnswered = true;
    this.billable = status < 300;
    if (this.billable) this.receiver.head(status, headers);
    else {
      this.refused = { status, headers, chunks: [], bytes: 0 };
      this.progress();
    }
    return true;
  }

  onData(chunk: Buffer): boolean {
    const { refused } = this;
    if (this.over) return true;
    if (!refused) return this.receiver.data(chunk);
    refused.chunks.push(chunk);
    refused.bytes += chunk.length;
    if (refused.bytes > MAX_ERROR_BYTES) this.abort(this.refusal() as HttpFailure);
    return true;
  }

  onComplete(): void {
    // A pause must begin before the gate lets the next request in.
    const failure = this.refusal();
    if (!this.close(true)) return;
    if (failure) this.receiver.fail(failure);
    else this.receiver.end();
  }

  onError(error: Error): void {
    if (this.over) return;
    const { address, scrub } = this.upstream;
    const code = textOf(fieldsOf(error).code) ?? scrub(messageOf(error));
    const retryable = !LASTING.test(code);
    const message =
      UNREACHABLE.test(code) || !retryable
        ? `Cannot reach ${address.shown} (${code}). Check --base-url, and that the server is running.`
        : `The connection to ${address.shown} broke (${code}). Check the server's log.`;
    // Most often the server had closed a kept connection before the request reached it.
    this.billable &&= this.hasAnswered;
    this.abort(this.refusal() ?? new HttpFailure(502, message, { retryable }));
  }

  private refusal(): HttpFailure | undefined {
    if (!this.refused || this.over) return undefined;
    const { status, headers, chunks } = this.refused;
    return this.upstream.refused(status, headers, Buffer.concat(chunks).toString());
  }

  private allow(seconds: number, problem: string): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      const message = `${this.upstream.address.shown} ${problem}`;
      this.abort(this.refusal() ?? new HttpFailure(504, message, { retryable: true }));
    }, seconds * 1000);
  }

  private close(reusable: boolean): boolean {
    if (this.over) return false;
    this.over = true;
    clearTimeout(this.timer);
    this.upstream.finish(this, this.line, reusable);
    return true;
  }
}
