/** One server: its connections, its key, and the bound and the pauses that all its models and questions share. */

import { setTimeout as sleep } from "node:timers/promises";
import { parseJson } from "../../../support/json-value.js";
import type { Dialect } from "../dialect.js";
import { SERVER_DEFAULTS, type ServerOptions } from "../options.js";
import { Address } from "./address.js";
import { HttpCall, type Receiver, type Request } from "./call.js";
import {
  backoffMs,
  type Headers,
  HttpFailure,
  isTransient,
  reasonIn,
  retryAfterSeconds,
  scrubber,
  sentence,
} from "./failure.js";
import { RequestQueue } from "./gate.js";
import { apiKeyOf, defaultKeyVariable } from "./key.js";
import { HttpConnection, newConnector } from "./line.js";

const MAX_JSON_BYTES = 64 * 2 ** 20;

export class Upstream {
  readonly address: Address;
  readonly limits: Record<"retries" | "timeout" | "idleTimeout", number>;
  readonly scrub: (text: string) => string;
  readonly #key: string;
  private readonly gate: RequestQueue;
  private readonly calls = new Set<HttpCall>();
  /** The last one used is the likeliest to be still open. */
  private readonly idle: HttpConnection[] = [];
  private readonly connect = newConnector();

  /** `secrets` are more texts that no message may hold. */
  constructor(options: ServerOptions & { baseUrl: string }, secrets: readonly string[] = []) {
    const { retries = SERVER_DEFAULTS.retries, timeout = SERVER_DEFAULTS.timeout } = options;
    this.address = new Address(options.baseUrl);
    this.limits = { retries, timeout, idleTimeout: options.idleTimeout ?? SERVER_DEFAULTS.idleTimeout };
    this.#key = apiKeyOf(options);
    this.scrub = scrubber([this.#key, ...this.address.secrets, ...secrets]);
    this.gate = new RequestQueue(options.maxRequests ?? SERVER_DEFAULTS.maxRequests);
  }

  headersFor({ keyHeader, headers }: Pick<Dialect, "keyHeader" | "headers">): Headers {
    const key = keyHeader.toLowerCase() === "authorization" ? `Bearer ${this.#key}` : this.#key;
    const own = { "content-type": "application/json", "user-agent": "thinkfold" };
    const all = { ...own, ...(this.#key === "" ? {} : { [keyHeader]: key }), ...headers };
    // In another letter case, a user's header would go beside ours and not in its place.
    return Object.fromEntries(Object.entries(all).map(([name, value]) => [name.toLowerCase(), value]));
  }

  send(request: Request, receiver: Receiver): HttpCall {
    const call = new HttpCall(this, request, receiver);
    this.calls.add(call);
    this.gate.enter(call.start, request.urgent ?? false);
    return call;
  }

  /** Tries `attempt` until it works, or fails in a way that `mayRetry` rules out. */
  async retrying<Value>(
    attempt: (urgent: boolean) => Promise<Value>,
    signal: AbortSignal | undefined,
    mayRetry: (failure: HttpFailure, failures: number) => boolean = () => true,
  ): Promise<Value> {
    for (let failures = 1; ; failures++) {
      signal?.throwIfAborted();
      try {
        return await attempt(failures > 1);
      } catch (error) {
        const isWorthIt = error instanceof HttpFailure && error.retryable && mayRetry(error, failures);
        if (!isWorthIt || failures > this.limits.retries) throw error;
        await sleep(backoffMs(failures, Math.random()), undefined, { signal }).catch(() => {});
      }
    }
  }

  /** A request whose answer is one JSON value, tried again where that may help. It is short, so it goes first. */
  json(request: Request, signal?: AbortSignal, retries = this.limits.retries): Promise<unknown> {
    const attempt = (): Promise<unknown> => this.jsonOnce({ ...request, urgent: true }, signal);
    return this.retrying(attempt, signal, (_, failures) => failures <= retries);
  }

  /** Requests that are under way fail. A later one opens a new connection. */
  async close(): Promise<void> {
    const failure = new HttpFailure(502, `The connection to ${this.address.shown} was closed while it was in use.`);
    for (const call of [...this.calls]) call.abort(failure);
    await Promise.all(this.idle.splice(0).map((line) => line.close()));
  }

  takeLine(): HttpConnection {
    return this.idle.pop() ?? new HttpConnection(this.address.origin, this.connect);
  }

  /** Without a line, the call was still waiting. */
  finish(call: HttpCall, line: HttpConnection | undefined, reusable: boolean): void {
    this.calls.delete(call);
    if (!line) {
      this.gate.withdraw(call.start);
      return;
    }
    if (reusable) this.idle.push(line);
    else void line.close();
    this.gate.leave();
  }

  /** Reads a refusal, and begins the pause that it asks for. */
  refused(status: number, given: Headers, text: string): HttpFailure {
    const body = this.scrub(text);
    const headers = Object.fromEntries(Object.entries(given).map(([name, value]) => [name, this.scrub(value)]));
    const reason = this.scrub(reasonIn(body));
    if (status < 400) {
      const target = headers.location?.replace(/[?#].*/, "").replace(/\/\/[^/]*@/, "//") ?? "another address";
      const message = `${this.address.shown} redirects to ${target}. If you trust that, give its API as --base-url.`;
      return new HttpFailure(502, message, { refusal: { headers: {}, body: "", reason: "" } });
    }
    const wait = retryAfterSeconds(headers, Date.now());
    const isPatient = wait === undefined || wait <= this.limits.timeout;
    const advised = headers["x-should-retry"];
    const mayPass = advised ? advised === "true" : isTransient(status) && !body.includes("insufficient_quota");
    const retryable = mayPass && isPatient;
    if (retryable && wait !== undefined) this.gate.pause(wait * 1000);
    const fix = isPatient ? this.fixFor(status) : `It asks for a wait of ${Math.ceil(wait)} seconds, beyond --timeout.`;
    const message = `${this.address.shown} answered ${status}${reason ? `: ${sentence(reason)}` : "."} ${fix}`.trim();
    return new HttpFailure(status, message, { retryable, retryAfterSeconds: wait, refusal: { headers, body, reason } });
  }

  private fixFor(status: number): string {
    if (status === 401 || status === 403) {
      if (this.#key !== "") return "Check the key.";
      const variable = defaultKeyVariable(this.address.origin);
      return variable
        ? `No key was sent: set ${variable}, or name another variable with --api-key-env.`
        : "No key was sent: name the variable that holds this server's key with --api-key-env.";
    }
    if (status === 404) return "Check the model's name, and --base-url, which often ends in /v1.";
    if (status === 429) return "Lower --max-requests, or check the account's quota.";
    return status >= 500 ? "Check the server, or raise --retries." : "";
  }

  private jsonOnce(request: Request, signal: AbortSignal | undefined): Promise<unknown> {
    let abort = (): void => {};
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let bytes = 0;
      const wrong = (what: string): HttpFailure =>
        new HttpFailure(502, `${this.address.shown} ${what}. Check --base-url.`);
      const call = this.send(request, {
        head() {},
        data(chunk) {
          chunks.push(chunk);
          bytes += chunk.length;
          if (bytes > MAX_JSON_BYTES) call.abort(wrong(`sent more than ${MAX_JSON_BYTES} bytes`));
          return true;
        },
        end() {
          const value = parseJson(Buffer.concat(chunks).toString());
          if (value === undefined) reject(wrong("sent something other than JSON"));
          else resolve(value);
        },
        fail: reject,
      });
      abort = () => {
        call.cancel();
        reject(signal?.reason);
      };
      signal?.addEventListener("abort", abort);
    }).finally(() => signal?.removeEventListener("abort", abort));
  }
}
