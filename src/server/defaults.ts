// `--help` loads this file, so it imports nothing.

export const SERVE_DEFAULTS = {
  host: "127.0.0.1",
  port: 8642,
  maxN: 64,
  maxBody: 8,
  queue: 256,
  keepAlive: 2,
  drain: 30,
};

/** The share of the requests that `--record` keeps, and the MiB at which it stops. */
export const RECORD_DEFAULTS = { share: 1, limit: 100 };

/** Requests at work at once. An engine shares one cache between them; an upstream has a queue of its own. */
export const CONCURRENCY = { embedded: 16, upstream: 256 };

/** Enough for every request at work to run `cons@8` without waiting for a connection. */
export const UPSTREAM_REQUESTS = 8 * CONCURRENCY.upstream;

export const KEY_VARIABLE = "THINKFOLD_API_KEY";

/** In the place of a strategy, it asks for none. */
export const NO_STRATEGY = "none";
