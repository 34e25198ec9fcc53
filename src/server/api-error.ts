/** Every failure, as an OpenAI client expects it. */
import type { Spell } from "../options/row.js";
import { InputError, ThinkfoldError, UpstreamError } from "../support/errors.js";

export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    /** The request's field that is at fault. */
    readonly param: string | null = null,
    readonly headers: Record<string, string> = {},
  ) {
    super(message);
  }

  get body(): { error: object } {
    return { error: { message: this.message, type: typeOf(this.status), param: this.param, code: this.code } };
  }

  /** For a stream, whose own status is already 200. */
  get event(): object {
    return { error: { ...this.body.error, status: this.status } };
  }
}

function typeOf(status: number): string {
  if (status === 401) return "authentication_error";
  if (status === 403) return "permission_error";
  if (status === 429) return "rate_limit_error";
  return status < 500 ? "invalid_request_error" : "server_error";
}

export const badField = (param: string, message: string, code = "invalid_value"): ApiError =>
  new ApiError(400, code, message, param);

const snakeCase = (code: string): string => code.replaceAll("-", "_");

/** Undefined for a failure that nobody foresaw, whose message is not for clients. `spell` gives an option's field. */
export function asApiError(error: unknown, spell: Spell = String): ApiError | undefined {
  if (error instanceof ApiError) return error;
  if (error instanceof UpstreamError) {
    const wait = error.retryAfterSeconds;
    const headers: Record<string, string> = wait === undefined ? {} : { "retry-after": String(Math.ceil(wait)) };
    return new ApiError(error.status >= 400 ? error.status : 502, "upstream_failed", error.message, null, headers);
  }
  if (!(error instanceof ThinkfoldError)) return undefined;
  if (error instanceof InputError && error.option)
    return badField(spell(error.option), error.message, snakeCase(error.code));
  if (error.code === "prompt-too-long") return badField("messages", error.message, "context_length_exceeded");
  if (error.code === "bad-question") return badField("messages", error.message);
  if (error.code === "unknown-model") return new ApiError(404, "model_not_found", error.message, "model");
  if (error.code === "cost-limit") return badField("thinkfold.max_cost", error.message, "cost_limit");
  const isCallers = error instanceof InputError || error.code === "limit-reached";
  return new ApiError(isCallers ? 400 : 500, snakeCase(error.code), error.message);
}
