/** One server: the connections, the key and the queue that all its models and questions share. */

import { setTimeout as sleep } from "node:timers/promises";
import { type HttpHandler, type HttpHeaders, jsonBodyOf, responseTo } from "../../../support/http.js";
import { HttpClient } from "../../../support/http-client.js";
import type { Dialect } from "../dialect.js";
import { SERVER_DEFAULTS, type ServerOptions } from "../options.js";
import { Address } from "./address.js";
import { type CallHost, HttpCall, type UpstreamRequest } from "./call.js";
import {
  codeIn,
  HttpFailure,
  isTransient,
  publicMessageOf,
  reasonIn,
  requestIdIn,
  retryAfterSeconds,
  retryDelayIn,
  scrubber,
  sentence,
} from "./failure.js";
import { apiKeyOf, defaultKeyVariable } from "./key.js";
import { RequestQueue } from "./request-queue.js";

const MAX_JSON_BYTES = 64 * 2 ** 20;

export class Upstream implements CallHost {
  readonly address: Address;
  readonly limits: Record<"retries" | "timeout" | "idleTimeout", number>;
  readonly scrub: (text: string) => string;
  readonly client: HttpClient;
  readonly queue: RequestQueue;
  readonly calls = new Set<HttpCall>();
  readonly #key: string;

  /** `secrets` are more texts that no message may hold. */
  constructor(options: ServerOptions & { baseUrl: string }, secrets: readonly string[] = []) {
    const { retries = SERVER_DEFAULTS.retries, timeout = SERVER_DEFAULTS.timeout } = options;
    this.address = new Address(options.baseUrl);
    this.limits = { retries, timeout, idleTimeout: options.idleTimeout ?? SERVER_DEFAULTS.idleTimeout };
    this.#key = apiKeyOf(options);
    this.client = new HttpClient(new URL(options.baseUrl), process.env);
    this.scrub = scrubber([this.#key, ...this.address.secrets, ...this.client.secrets, ...secrets]);
    this.queue = new RequestQueue(options.maxRequests ?? SERVER_DEFAULTS.maxRequests);
  }

  headersFor({ keyHeader, headers }: Pick<Dialect, "keyHeader" | "headers">): HttpHeaders {
    const key = keyHeader.toLowerCase() === "authorization" ? `Bearer ${this.#key}` : this.#key;
    const own = { "content-type": "application/json", "user-agent": "thinkfold" };
    const all = { ...own, ...(this.#key === "" ? {} : { [keyHeader]: key }), ...headers };
    // In another letter case, a user's header would go beside ours and not in its place.
    return Object.fromEntries(Object.entries(all).map(([name, value]) => [name.toLowerCase(), value]));
  }

  send(request: UpstreamRequest, handler: HttpHandler<HttpFailure>): HttpCall {
    return new HttpCall(this, request, handler);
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
        const isRetryable = error instanceof HttpFailure && error.retryable && mayRetry(error, failures);
        if (!isRetryable || failures > this.limits.retries) throw error;
        await sleep(error.backoffMs(failures), undefined, { signal }).catch(() => {});
      }
    }
  }

  /** A request whose answer is one JSON value, tried again where that may help. It is short, so it goes first. */
  json(request: UpstreamRequest, signal?: AbortSignal, retries = this.limits.retries): Promise<unknown> {
    const attempt = async (): Promise<unknown> => {
      const response = await responseTo((handler) => this.send({ ...request, urgent: true }, handler), signal);
      const value = await jsonBodyOf(response, MAX_JSON_BYTES);
      if (value !== undefined) return value;
      throw new HttpFailure(
        502,
        `${this.address.shown} sent something other than JSON, or too much. Check --base-url.`,
      );
    };
    return this.retrying(attempt, signal, (_, failures) => failures <= retries);
  }

  /** Requests that are under way fail. A later one opens a new connection. */
  async close(): Promise<void> {
    const failure = new HttpFailure(502, `The connection to ${this.address.shown} was closed while it was in use.`);
    for (const call of [...this.calls]) call.abort(failure);
    await this.client.close();
  }

  /** Reads a refusal, and begins the pause that it asks for. */
  refused(status: number, given: HttpHeaders, text: string): HttpFailure {
    const body = this.scrub(text);
    const headers = Object.fromEntries(Object.entries(given).map(([name, value]) => [name, this.scrub(value)]));
    const reason = this.scrub(reasonIn(body));
    if (status < 400) {
      const target = headers.location?.replace(/[?#].*/, "").replace(/\/\/[^/]*@/, "//") ?? "another address";
      const message = `${this.address.shown} redirects to ${target}. If you trust that, give its API as --base-url.`;
      return new HttpFailure(502, message, { refusal: { headers: {}, body: "", reason: "" } });
    }
    const wait = retryAfterSeconds(headers, Date.now()) ?? retryDelayIn(body);
    const canWait = wait === undefined || wait <= this.limits.timeout;
    const advised = headers["x-should-retry"];
    const isTemporary = advised ? advised === "true" : isTransient(status) && !body.includes("insufficient_quota");
    const retryable = isTemporary && canWait;
    if (retryable && wait !== undefined) this.queue.pause(wait * 1000);
    const fix = canWait ? this.fixFor(status) : `It asks for a wait of ${Math.ceil(wait)} seconds, beyond --timeout.`;
    const message = `${this.address.shown} answered ${status}${reason ? `: ${sentence(reason)}` : "."} ${fix}`.trim();
    return new HttpFailure(status, message, {
      retryable,
      retryAfterSeconds: wait,
      refusal: { headers, body, reason },
      upstreamCode: codeIn(body),
      requestId: requestIdIn(headers),
      publicMessage: publicMessageOf(status, reason),
    });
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
}
