import { setTimeout as sleep } from "node:timers/promises";
import { InputError, ThinkfoldError } from "../support/errors.js";
import { backoffMs, ConnectionError, type HttpHeaders, type HttpResponse, responseTo } from "../support/http.js";
import type { HttpClient } from "../support/http-client.js";
import type { FetchContext } from "./context.js";

const DEFAULT_ENDPOINT = "https://huggingface.co";
const DEFAULT_STALL_SECONDS = 30;
const MAX_STALL_SECONDS = 3600;
const MAX_REDIRECTS = 10;

/** A failure that another attempt may not have. Its message is a short reason that holds no URL or header. */
export class TransientFailure extends Error {}

function parseEndpoint(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // The text is not repeated in the message, as it may hold a password.
  if (url === undefined || !/^https?:$/.test(url.protocol) || url.username !== "" || url.password !== "") {
    throw new InputError("bad-option", `HF_ENDPOINT is not a plain web address. Give one like ${DEFAULT_ENDPOINT}.`);
  }
  return url;
}

/** Requests for one repository. */
export class HubClient {
  readonly #token: string | undefined;
  private readonly endpoint: URL;
  private readonly stallSeconds: number;
  /** By origin, as files are served from other hosts. */
  private readonly clients = new Map<string, HttpClient>();

  constructor(
    readonly repo: string,
    readonly task: FetchContext,
    private readonly kind: "model" | "dataset" = "model",
  ) {
    const { HF_ENDPOINT, HF_TOKEN, HF_HUB_DOWNLOAD_TIMEOUT } = task.env;
    this.endpoint = parseEndpoint(HF_ENDPOINT || DEFAULT_ENDPOINT);
    this.#token = HF_TOKEN?.trim() || undefined;
    if (this.#token !== undefined && !/^[!-~]+$/.test(this.#token)) {
      throw new InputError("bad-option", "HF_TOKEN holds a space or a character that no token has. Copy it again.");
    }
    const seconds = Number(HF_HUB_DOWNLOAD_TIMEOUT);
    this.stallSeconds = seconds > 0 ? Math.min(seconds, MAX_STALL_SECONDS) : DEFAULT_STALL_SECONDS;
  }

  get host(): string {
    return this.endpoint.host;
  }

  /** The path of the repository's page, under which its files lie. */
  get pagePath(): string {
    return this.kind === "model" ? this.repo : `datasets/${this.repo}`;
  }

  get apiPath(): string {
    return `api/${this.kind}s/${this.repo}`;
  }

  url(path: string): URL {
    return new URL(`${this.endpoint.origin}${this.endpoint.pathname.replace(/\/+$/, "")}/${path}`);
  }

  /** A successful response, after redirects. The caller must read its body or cancel it. */
  async get(firstUrl: URL, range?: string): Promise<HttpResponse> {
    let url = firstUrl;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await this.send(url, range);
      const { status, headers } = response;
      if (status === 200 || status === 206) return response;
      response.cancel();
      const redirected = status >= 300 && status < 400 && headers.location !== undefined;
      if (!redirected || !URL.canParse(headers.location ?? "", url.href)) throw this.refusal(response, url);
      url = new URL(headers.location ?? "", url);
    }
    throw new TransientFailure("too many redirects");
  }

  /** Repeats `attempt` while it fails transiently. The count starts again whenever `progress` has grown. */
  async retrying<T>(
    { what, attempts, progress }: { what: string; attempts: number; progress?: () => number },
    attempt: () => Promise<T>,
  ): Promise<T> {
    for (let failures = 0; ; ) {
      const before = progress?.();
      try {
        return await attempt();
      } catch (error) {
        this.task.signal?.throwIfAborted();
        if (!(error instanceof TransientFailure || error instanceof ConnectionError)) throw error;
        failures = progress?.() === before ? failures + 1 : 1;
        if (failures >= attempts) {
          const fix = "Check the network and HF_ENDPOINT, then try again.";
          throw new ThinkfoldError(
            "download-failed",
            `Cannot get ${what} from ${this.host} (${error.message}). ${fix}`,
          );
        }
        await sleep(backoffMs(failures), undefined, { signal: this.task.signal });
      }
    }
  }

  private async send(url: URL, range: string | undefined): Promise<HttpResponse> {
    // A model that is cached needs no request, and so no undici.
    const { HttpClient } = await import("../support/http-client.js");
    const client = this.clients.get(url.origin) ?? new HttpClient(url, this.task.env);
    this.clients.set(url.origin, client);
    // Ranges and sizes count the file's own bytes, so it must not be compressed on the way.
    const headers: HttpHeaders = { "user-agent": "thinkfold", "accept-encoding": "identity" };
    if (range !== undefined) headers.range = range;
    if (this.#token !== undefined && url.origin === this.endpoint.origin)
      headers.authorization = `Bearer ${this.#token}`;
    const request = { path: url.pathname + url.search, headers, stallSeconds: this.stallSeconds };
    return responseTo((handler) => client.send(request, handler), this.task.signal);
  }

  /** The server's own words are never passed on: it may echo the request, and so the token. */
  private refusal({ status, headers }: HttpResponse, url: URL): Error {
    if (url.origin !== this.endpoint.origin || ![401, 403, 404].includes(status)) {
      return new TransientFailure(`HTTP ${status}`);
    }
    const token = this.#token === undefined ? "set HF_TOKEN" : "check that HF_TOKEN may read it";
    const isFile = url.pathname.includes("/resolve/main/");
    if (isFile && status === 404) return new TransientFailure("HTTP 404");
    const code = this.kind === "model" ? "unknown-model" : "bad-file";
    if (isFile || headers["x-error-code"] === "GatedRepo") {
      const page = this.url(this.pagePath).href;
      return new InputError(code, `${this.repo} is gated. Accept its terms at ${page} and ${token}.`);
    }
    if (this.kind === "dataset") {
      const fix = `Check HF_ENDPOINT, ${token}, or give the path of a copy.`;
      return new InputError(code, `No dataset ${this.repo} is available from ${this.host} (HTTP ${status}). ${fix}`);
    }
    const problem = `No model ${this.repo} is available from ${this.host} (HTTP ${status}), and no folder has that name`;
    return new InputError(code, `${problem}. Check the spelling; if it is private or gated, ${token}.`);
  }
}
