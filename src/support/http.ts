/** The types and helpers around `HttpClient`. They are apart from it so that importing them does not load undici. */
import { Readable } from "node:stream";
import { parseJson } from "./json-value.js";

/** Names are in lower case. */
export type HttpHeaders = Record<string, string>;

/** Hears nothing more after `end`, `fail` or a cancellation. */
export interface HttpHandler<Failure = ConnectionError> {
  /** The request is being written to an open connection. */
  sent?(): void;
  head(status: number, headers: HttpHeaders): void;
  /** Returning false holds the rest back until `resume`. */
  data(chunk: Buffer): boolean;
  end(): void;
  fail(failure: Failure): void;
}

export interface PendingRequest {
  resume(): void;
  /** Closes the connection, which is what tells a server to stop its work. */
  cancel(): void;
}

export interface HttpResponse {
  status: number;
  headers: HttpHeaders;
  /** Throws if the request fails or is aborted. Leaving it early cancels the request. */
  body: AsyncIterable<Buffer>;
  /** For a body that will not be read. */
  cancel(): void;
}

/** A request got no whole response. The message is a short reason, with no path, header or password in it. */
export class ConnectionError extends Error {
  constructor(
    reason: string,
    /** Another attempt may fare better with all but `permanent`, such as a bad certificate. */
    readonly kind: "broken" | "unreachable" | "permanent",
  ) {
    super(reason);
  }
}

const FIRST_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 8000;

/** The wait before another attempt. `jitter`, in [0, 1), keeps requests that failed together from returning together. */
export function backoffMs(failures: number, jitter = Math.random()): number {
  return Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** (failures - 1)) * (0.5 + jitter / 2);
}

/** Makes a request with `send`, and resolves when its headers have come. */
export function responseTo(
  send: (handler: HttpHandler<unknown>) => PendingRequest,
  signal: AbortSignal | undefined,
): Promise<HttpResponse> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const chunks = new Readable({ read: () => request.resume() });
    let failure: { error: unknown } | undefined;
    const end = (): void => {
      signal?.removeEventListener("abort", abort);
      chunks.push(null);
    };
    // Destroying the stream would drop the bytes that came before the failure, which a download can keep.
    const fail = (error: unknown): void => {
      failure = { error };
      reject(error);
      end();
    };
    const cancel = (): void => {
      signal?.removeEventListener("abort", abort);
      request.cancel();
    };
    const abort = (): void => {
      cancel();
      fail(signal?.reason);
    };
    async function* body(): AsyncGenerator<Buffer> {
      try {
        yield* chunks;
        if (failure) throw failure.error;
      } finally {
        cancel();
      }
    }
    signal?.addEventListener("abort", abort);
    const head: HttpHandler["head"] = (status, headers) => resolve({ status, headers, body: body(), cancel });
    const request = send({ head, data: (chunk) => chunks.push(chunk), end, fail });
  });
}

/** Undefined for a body that is not JSON, or is longer than `maxBytes`. */
export async function jsonBodyOf({ body }: HttpResponse, maxBytes: number): Promise<unknown> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    if (bytes > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return parseJson(Buffer.concat(chunks).toString());
}
