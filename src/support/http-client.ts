/** The one HTTP client, for model servers and the hub. It loads undici, so import it only where a request is due. */
import { type buildConnector, Client, type Dispatcher, ProxyAgent } from "undici";
import { errorCode } from "./file-errors.js";
import { ConnectionError, type HttpHandler, type HttpHeaders, type PendingRequest } from "./http.js";
import { type HttpProxy, proxyFor } from "./http-proxy.js";

export interface HttpRequest {
  path: string;
  headers: HttpHeaders;
  /** Default: POST with a body, and GET without. */
  method?: string | undefined;
  body?: string | Buffer | undefined;
  /** The silence after which it fails. Default: none. */
  stallSeconds?: number | undefined;
}

const MAX_TUNNEL_WAIT_MS = 30_000;
const UNREACHABLE = /^(ECONNREFUSED|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|UND_ERR_CONNECT_TIMEOUT|HTTP 5\d\d)$/;
const PERMANENT = /CERT|SSL|TLS|SIGNATURE|ENOTFOUND|INVALID_ARG|^HPE_INVALID_CONSTANT|^HTTP [1-4]/;

function connectionError(error: Error, proxy: HttpProxy | undefined): ConnectionError {
  // undici gives the status with which a proxy refused only in the message.
  const status = /^Proxy .*\((\d{3})\)/.exec(error.message)?.[1];
  const code = status ? `HTTP ${status}` : (errorCode(error) ?? error.name);
  const reason = /^UND_ERR_(HEADERS|BODY)_TIMEOUT$/.test(code) ? "timed out" : code;
  const kind = PERMANENT.test(code) ? "permanent" : UNREACHABLE.test(code) ? "unreachable" : "broken";
  return new ConnectionError(proxy ? `${reason}, through the proxy ${proxy.origin}` : reason, kind);
}

function headersOf(raw: readonly Buffer[]): HttpHeaders {
  const headers: HttpHeaders = {};
  for (let index = 0; index < raw.length; index += 2)
    headers[String(raw[index]).toLowerCase()] = String(raw[index + 1]);
  return headers;
}

/** Carries one request at a time, and reconnects when the server has closed its socket. */
class HttpConnection {
  readonly dispatcher: Dispatcher;
  /** Node leaves a listener on `closing` for each socket, so one that kept reconnecting would hold them all. */
  hasDisconnected = false;
  private readonly closing = new AbortController();

  constructor(origin: string, proxy: HttpProxy | undefined) {
    // undici leaves an unanswered handshake to time out, which would keep the process from exiting.
    const connect = { signal: this.closing.signal } as buildConnector.BuildOptions;
    const watched = (client: Client): Client =>
      client.on("disconnect", () => {
        this.hasDisconnected = true;
      });
    this.dispatcher = !proxy
      ? watched(new Client(origin, { connect }))
      : new ProxyAgent({
          uri: proxy.origin,
          token: proxy.authorization,
          // Most proxies allow a tunnel only to port 443.
          proxyTunnel: false,
          proxyTls: connect,
          requestTls: connect,
          clientFactory: (url, options) => new Client(url, { ...options, headersTimeout: MAX_TUNNEL_WAIT_MS }),
          factory(url, options) {
            const client = watched(new Client(url, options));
            // undici would reconnect without end to a proxy that hangs up.
            return client.on("connectionError", (_origin, _targets, error) => void client.destroy(error));
          },
        });
  }

  close(): Promise<void> {
    const closed = this.dispatcher.destroy();
    this.closing.abort();
    return closed;
  }
}

/**
 * Sends requests to one origin, through the proxy that `env` names. It follows no redirect, so a key goes nowhere else.
 * It keeps its own connections, as undici's `Pool` reconnects for a cancelled request and cannot close just one.
 */
export class HttpClient {
  readonly #proxy: HttpProxy | undefined;
  private readonly origin: string;
  /** The last one used is the likeliest to be still open. None of them keeps the process alive. */
  private readonly idle: HttpConnection[] = [];

  constructor(url: URL, env: NodeJS.ProcessEnv) {
    this.origin = url.origin;
    this.#proxy = proxyFor(url, env);
  }

  /** The proxy's credentials, for whoever shows a response's body. */
  get secrets(): readonly string[] {
    return this.#proxy?.secrets ?? [];
  }

  /** `handler` may hear of a failure before this returns. */
  send(request: HttpRequest, handler: HttpHandler): PendingRequest {
    const { path, headers, body, stallSeconds = 0 } = request;
    const { origin, idle } = this;
    let connection: HttpConnection | undefined;
    let isOver = false;
    let resume = (): void => {};
    const cancel = (): void => {
      if (isOver) return;
      isOver = true;
      void connection?.close();
    };
    const onError = (error: Error): void => {
      if (isOver) return;
      cancel();
      handler.fail(connectionError(error, this.#proxy));
    };
    const method = (request.method ?? (body === undefined ? "GET" : "POST")) as Dispatcher.HttpMethod;
    const timeout = Math.ceil(stallSeconds * 1000);
    try {
      while (idle.at(-1)?.hasDisconnected) void idle.pop()?.close();
      connection = idle.pop() ?? new HttpConnection(origin, this.#proxy);
      connection.dispatcher.dispatch(
        { origin, path, method, headers, body, headersTimeout: timeout, bodyTimeout: timeout },
        {
          onConnect: () => handler.sent?.(),
          onHeaders(status, raw, resumeReading) {
            resume = resumeReading;
            if (status >= 200 && !isOver) handler.head(status, headersOf(raw));
            return true;
          },
          onData: (chunk) => isOver || handler.data(chunk),
          onComplete() {
            if (isOver) return;
            isOver = true;
            idle.push(connection as HttpConnection);
            handler.end();
          },
          onError,
        },
      );
    } catch (error) {
      onError(error as Error);
    }
    return { cancel, resume: () => void (isOver || resume()) };
  }

  /** Closes the connections that are not in use. A later request opens a new one. */
  async close(): Promise<void> {
    await Promise.all(this.idle.splice(0).map((connection) => connection.close()));
  }
}
