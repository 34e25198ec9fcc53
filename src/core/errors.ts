import { printable } from "./printable.js";

/** The caller can fix these by changing the call or its input. */
export type InputErrorCode =
  | "bad-option"
  | "bad-question"
  | "bad-file"
  | "unknown-strategy"
  | "unknown-model"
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

  constructor(code: InputErrorCode, message: string, options?: ErrorOptions) {
    super(code, message, options);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function oneLine(message: string): string {
  return printable(message.replace(/[\r\n]+/g, " "));
}
