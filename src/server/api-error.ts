/** Every failure, as a client may be told of it. */
import type { Spell } from "../options/row.js";
import {
  InputError,
  type InputErrorCode,
  messageOf,
  oneLine,
  ThinkfoldError,
  UpstreamError,
} from "../support/errors.js";
import { asFlag } from "../support/suggest.js";

export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    /** The request's field that is at fault. */
    readonly param: string | null = null,
    readonly headers: Record<string, string> = {},
    /** For the operator's log: what the client is not told. */
    readonly withheld: string | undefined = undefined,
  ) {
    super(message);
  }
}

export const UPSTREAM_ID_HEADER = "x-upstream-request-id";

export const badField = (param: string, message: string, code = "invalid_value"): ApiError =>
  new ApiError(400, code, message, param);

/** A refusal that a flag would lift. The client is told `problem`, and the log and the command line `advice` too. */
export function needsFlag(option: string, problem: string, advice: string, code: InputErrorCode): InputError {
  return new InputError(code, `${problem} ${advice}`, { option, publicMessage: problem });
}

/** `cap` is the operator's option, such as `maxN`. */
export function overCap(option: string, problem: string, cap: string, code: InputErrorCode = "over-limit"): InputError {
  return needsFlag(option, problem, raiseCap(cap), code);
}

export const raiseCap = (cap: string): string => `To allow it, raise ${asFlag(cap)}.`;

const snakeCase = (code: string): string => code.replaceAll("-", "_");

export function serverFailure(code: string, cause: unknown): ApiError {
  return new ApiError(500, code, "The server failed. Its log has the cause.", null, {}, oneLine(messageOf(cause)));
}

/** An upstream's words on a fault in the request may quote the prompt. The client gets them, and the log does not. */
export const mayQuotePrompt = (status: number): boolean => status === 400 || status === 413 || status === 422;

function upstreamFailure(error: UpstreamError): ApiError {
  const { status, retryAfterSeconds: wait, requestId, upstreamCode = "upstream_failed" } = error;
  const headers: Record<string, string> = {};
  if (wait !== undefined) headers["retry-after"] = String(Math.ceil(wait));
  if (requestId !== undefined) headers[UPSTREAM_ID_HEADER] = requestId;
  const withheld = mayQuotePrompt(status) ? undefined : error.message;
  return new ApiError(status >= 400 ? status : 502, upstreamCode, error.publicMessage, null, headers, withheld);
}

const HAS_ADDRESS = /\bhttps?:\/\//;

/** Undefined for a failure that nobody foresaw, whose message is not for clients. `spell` gives an option's field. */
export function asApiError(error: unknown, spell: Spell = String): ApiError | undefined {
  if (error instanceof ApiError) return error;
  if (error instanceof UpstreamError) return upstreamFailure(error);
  if (!(error instanceof ThinkfoldError)) return undefined;
  const code = snakeCase(error.code);
  const { option, publicMessage }: Partial<InputError> = error instanceof InputError ? error : {};
  // A message that gives an upstream's address is one for the operator. One on a field may quote the client's own URL.
  const isOperators = publicMessage !== undefined || (!option && HAS_ADDRESS.test(error.message));
  const refusal = (status: number, name: string, param: string | null, otherwise = ""): ApiError =>
    isOperators
      ? new ApiError(status, name, publicMessage ?? otherwise, param, {}, error.message)
      : new ApiError(status, name, error.message, param);
  if (option) return refusal(400, code, spell(option));
  if (error.code === "prompt-too-long")
    return refusal(400, "context_length_exceeded", spell("messages"), "The prompt is too long. Shorten it.");
  if (error.code === "bad-question")
    return publicMessage
      ? refusal(400, "invalid_value", spell("messages"))
      : badField(spell("messages"), error.message);
  if (error.code === "unknown-model")
    return refusal(404, "model_not_found", "model", "Name one of the models in /v1/models.");
  if (error.code === "cost-limit") return badField("thinkfold.max_cost", error.message, "cost_limit");
  if (!(error instanceof InputError) && error.code !== "limit-reached") return serverFailure(code, error);
  return refusal(400, code, null, "The upstream cannot take this request. The server's log has the cause.");
}
