/** Passes a request through as it is. Its caller's own client decides whether to try a refused one again. */
import { Readable } from "node:stream";
import type { Request } from "./call.js";
import type { Headers } from "./failure.js";
import type { Upstream } from "./upstream.js";

export interface Forwarded {
  status: number;
  /** Those worth passing on, in lower case: the content type, the request's id, rate limits and `retry-after`. */
  headers: Headers;
  /** Throws an UpstreamError if the stream breaks. Leaving it early cancels the request. */
  body: AsyncIterable<Uint8Array>;
}

function forwardOnce(upstream: Upstream, request: Request, signal: AbortSignal | undefined): Promise<Forwarded> {
  return new Promise((resolve, reject) => {
    const body = new Readable({
      read: () => call.resume(),
      destroy(error, done) {
        call.cancel();
        signal?.removeEventListener("abort", abort);
        done(error);
      },
    });
    // The error waits for whoever reads the body, who may not have begun.
    body.on("error", reject);
    const abort = (): void => {
      reject(signal?.reason);
      body.destroy(signal?.reason);
    };
    const end = (): void => {
      signal?.removeEventListener("abort", abort);
      body.push(null);
    };
    signal?.addEventListener("abort", abort);
    const call = upstream.send(request, {
      head: (status, headers) => resolve({ status, headers, body }),
      data(chunk) {
        // Until a stream's first token, the longer timeout holds.
        if (!/^\s*(:|$)/.test(chunk.toString("latin1", 0, 8))) call.progress();
        // Latin-1 gives back every byte, even of a character that the chunk cuts in two.
        const hasError = chunk.includes('"error"');
        return body.push(hasError ? Buffer.from(upstream.scrub(chunk.toString("latin1")), "latin1") : chunk);
      },
      end,
      fail(failure) {
        const { status, refusal } = failure;
        if (!refusal?.body) return void body.destroy(failure);
        body.push(refusal.body);
        end();
        resolve({ status, headers: refusal.headers, body });
      },
    });
  });
}

export function forward(upstream: Upstream, request: Request, signal: AbortSignal | undefined): Promise<Forwarded> {
  // A kept connection may have been closed by the server just as it was used.
  return upstream.retrying(
    (urgent) => forwardOnce(upstream, { ...request, urgent }, signal),
    signal,
    ({ status, refusal }) => status === 502 && !refusal,
  );
}
