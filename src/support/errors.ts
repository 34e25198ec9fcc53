import { printable } from "./printable.js";

/** The caller can fix these by changing the call or its input. */
export type InputErrorCode =
  | "bad-option"
  | "bad-question"
  | "bad-file"
  | "unknown-strategy"
  | "unknown-model"
  | "unknown-verifier"
  | "over-limit"
  | "bad-model"
  | "unsupported"
  | "prompt-too-long";

export type ErrorCode =
  | InputErrorCode
  | "download-failed"
  | "disk-full"
  | "file-system"
  | "out-of-memory"
  | "engine-unavailable"
  | "engine-failed"
  | "engine-died"
  | "sandbox-unavailable"
  | "sandbox-failed"
  | "scorer-failed"
  | "upstream-failed"
  | "verifier-failed"
  | "limit-reached"
  | "cost-limit"
  | "bad-strategy";

/** Every failure that thinkfold foresees. The message is one line that names the cause and the fix. */
export class ThinkfoldError extends Error {
  override readonly name: string = "ThinkfoldError";
  /** Stable across releases, unlike the message. */
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(oneLine(message), options);
    this.code = code;
  }
}

/** A wrong call or bad input. The command line exits with 2. */
export class InputError extends ThinkfoldError {
  override readonly name: string = "InputError";
  /** The path of the option that is at fault, such as `maxTokens` or `tools[2].parameters`, where one is. */
  option: string | undefined;
  /** For a service's clients, where the message has advice that only its operator could follow. */
  declare readonly publicMessage?: string;

  constructor(
    code: InputErrorCode,
    message: string,
    options?: ErrorOptions & { option?: string; publicMessage?: string },
  ) {
    super(code, message, options);
    this.option = options?.option;
    if (options?.publicMessage) this.publicMessage = oneLine(options.publicMessage);
  }
}

export function badOption(option: string, message: string, code: InputErrorCode = "bad-option"): InputError {
  return new InputError(code, message, { option });
}

/** Runs a check of one option, and gives that option's path to any refusal that has none. */
export function checking<Value>(option: string, check: () => Value): Value {
  try {
    return check();
  } catch (error) {
    if (error instanceof InputError) error.option ??= option;
    throw error;
  }
}

export type UpstreamDetails = Partial<Pick<UpstreamError, "upstreamCode" | "requestId">> & {
  publicMessage?: string | undefined;
};

/** A remote model's server refused a request, or could not be reached. The message never holds a key. */
export class UpstreamError extends ThinkfoldError {
  override readonly name: string = "UpstreamError";
  /** The server's HTTP status: 502 where it gave none, and 504 where it was too slow. */
  readonly status: number;
  /** What the server asked for with `Retry-After`. */
  readonly retryAfterSeconds: number | undefined;
  /** The server's own name for the error, such as `insufficient_quota`. */
  readonly upstreamCode: string | undefined;
  /** The server's id for the request, which its support will ask for. */
  readonly requestId: string | undefined;
  /** For the clients of your own service: it has no URL, and no advice that only you could follow. */
  readonly publicMessage: string;

  constructor(status: number, message: string, retryAfterSeconds?: number, details: UpstreamDetails = {}) {
    super("upstream-failed", message);
    this.status = status;
    this.retryAfterSeconds = retryAfterSeconds;
    this.upstreamCode = details.upstreamCode;
    this.requestId = details.requestId;
    this.publicMessage = oneLine(
      details.publicMessage ?? `The upstream server ${status === 504 ? "took too long" : "failed"}.`,
    );
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function oneLine(message: string): string {
  return printable(message.replace(/[\r\n]+/g, " "));
}
