/** Passes a request through as it is. The caller's own client decides whether to retry one that is refused. */
import { Readable } from "node:stream";
import { type HttpHandler, type HttpHeaders, type PendingRequest, responseTo } from "../../../support/http.js";
import type { UpstreamRequest } from "./call.js";
import { HttpFailure } from "./failure.js";
import type { Upstream } from "./upstream.js";

export interface Forwarded {
  status: number;
  /** Those worth passing on, in lower case: the content type, the request's id, rate limits and `retry-after`. */
  headers: HttpHeaders;
  /** Throws an UpstreamError if the stream breaks. Leaving it early cancels the request. */
  body: AsyncIterable<Uint8Array>;
}

/** A request to any route of a server's API. Its path is from beside `/chat/completions`, and its query has no `?`. */
export interface ForwardedRequest extends Pick<UpstreamRequest, "path" | "method" | "body"> {
  query?: string | undefined;
  headers?: HttpHeaders | undefined;
}

const PASSED_HEADERS =
  /^(content-(type|disposition)|retry-after(-ms)?|x-should-retry|(x-|apim-)?request-id|(x|anthropic)-ratelimit-.*)$/;

/** Inside a reply's text the quotes would be escaped. A good reply of the Responses API has `"error": null`. */
export const HAS_ERROR = /"error": ?[{"]|"(object|type)": ?"error"/;

function sendScrubbed(upstream: Upstream, request: UpstreamRequest, handler: HttpHandler<unknown>): PendingRequest {
  const call = upstream.send(request, {
    ...handler,
    data(chunk) {
      // A keep-alive comment is no progress, so the longer timeout holds until the first token.
      if (!/^\s*(:|$)/.test(chunk.toString("latin1", 0, 8))) call.progress();
      // Latin-1 gives back every byte, even of a character that the chunk cuts in two.
      const hasError = chunk.includes('"error"') && HAS_ERROR.test(chunk.toString("latin1"));
      return handler.data(hasError ? Buffer.from(upstream.scrub(chunk.toString("latin1")), "latin1") : chunk);
    },
  });
  return call;
}

function refusalAsResponse(error: unknown): Forwarded {
  if (!(error instanceof HttpFailure && error.refusal?.body)) throw error;
  const { headers, body } = error.refusal;
  return { status: error.status, headers, body: Readable.from(Buffer.from(body)) };
}

export async function forward(
  upstream: Upstream,
  request: UpstreamRequest,
  signal: AbortSignal | undefined,
): Promise<Forwarded> {
  const attempt = (urgent: boolean): Promise<Forwarded> =>
    responseTo((handler) => sendScrubbed(upstream, { ...request, urgent }, handler), signal);
  // Only a failed connection is retried: the server may have closed a kept one just as it was used.
  const { status, headers, body } = await upstream
    .retrying(attempt, signal, ({ status, refusal }) => status === 502 && !refusal)
    .catch(refusalAsResponse);
  const passed = Object.entries(headers).filter(([name]) => PASSED_HEADERS.test(name));
  return { status, headers: Object.fromEntries(passed), body };
}
