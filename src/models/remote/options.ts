// `--help` loads this file, so it imports nothing.

export const DIALECT_NAMES = [
  ...(["vllm", "sglang", "llama.cpp", "ollama", "lm-studio"] as const),
  ...(["openai", "anthropic", "gemini", "azure", "groq", "deepseek", "openrouter", "generic"] as const),
];
export type DialectName = (typeof DIALECT_NAMES)[number];

export const SERVER_DEFAULTS = {
  maxRequests: 64,
  retries: 4,
  timeout: 600,
  idleTimeout: 120,
};

/** Where a remote model is, and how to treat its server. */
export interface ServerOptions {
  /** Such as `http://localhost:8000/v1`. The model is then that server's, and may be left out if it has only one. */
  baseUrl?: string | undefined;
  apiKey?: string | undefined;
  /**
   * The environment variable that holds the key. Default: a known provider's own, such as `ANTHROPIC_API_KEY`;
   * `OPENAI_API_KEY` on loopback; and none elsewhere.
   */
  apiKeyEnv?: string | undefined;
  /** A dialect's name, or `{ extends: name, ...changes }`. Default: recognised from the server. */
  dialect?: DialectName | ({ extends?: DialectName | undefined } & Record<string, unknown>) | undefined;
  /** A local copy of the same model, which reads prefixes for `think` and `self-certainty`. */
  lensModel?: string | undefined;
  /** Requests in flight at once, over all questions. Default: 64. */
  maxRequests?: number | undefined;
  /** Further tries of a request that failed. Default: 4. */
  retries?: number | undefined;
  /** Seconds to wait for a reply's first token, the server's queue included. Default: 600. */
  timeout?: number | undefined;
  /** Seconds of silence after which a stream counts as broken. Default: 120. */
  idleTimeout?: number | undefined;
}

export const SERVER_OPTIONS = [
  ...(["baseUrl", "apiKey", "apiKeyEnv", "dialect", "lensModel"] as const),
  ...(["maxRequests", "retries", "timeout", "idleTimeout"] as const),
];
