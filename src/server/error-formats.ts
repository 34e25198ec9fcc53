/** An error in the shape that each protocol's clients read. */
import { isObject } from "../support/json-value.js";
import type { ApiError } from "./api-error.js";

export interface ErrorFormat {
  body(error: ApiError, requestId: string): object;
  /** The end of a stream, whose own status is already 200. It has had `eventCount` events. */
  event(error: ApiError, eventCount: number): string;
  /** Whether an upstream's error has this shape already. */
  fits(body: Record<string, unknown>): boolean;
}

const TYPES: Record<number, string> = { 401: "authentication_error", 403: "permission_error", 429: "rate_limit_error" };

const ANTHROPIC_TYPES: Record<number, string> = {
  ...TYPES,
  402: "billing_error",
  404: "not_found_error",
  413: "request_too_large",
  504: "timeout_error",
  529: "overloaded_error",
};

function openAiError({ message, status, param, code }: ApiError): object {
  return { message, type: TYPES[status] ?? (status < 500 ? "invalid_request_error" : "server_error"), param, code };
}

function anthropicError({ message, status, param, code }: ApiError): object {
  const type = ANTHROPIC_TYPES[status] ?? (status < 500 ? "invalid_request_error" : "api_error");
  return { type: "error", error: { type, message, param, code } };
}

const errorEvent = (data: object): string => `event: error\ndata: ${JSON.stringify(data)}\n\n`;

export const OPENAI_ERRORS: ErrorFormat = {
  body: (error) => ({ error: openAiError(error) }),
  event: (error) =>
    `data: ${JSON.stringify({ error: { ...openAiError(error), status: error.status } })}\n\ndata: [DONE]\n\n`,
  fits: ({ error }) => isObject(error) && typeof error.message === "string",
};

export const RESPONSES_ERRORS: ErrorFormat = {
  ...OPENAI_ERRORS,
  event(error, sequence_number) {
    const { code, message, param, status } = error;
    // The published event is flat, and OpenAI's own clients raise only for one that has `error`.
    const nested = { ...openAiError(error), status };
    return errorEvent({ type: "error", sequence_number, code, message, param, error: nested });
  },
};

export const ANTHROPIC_ERRORS: ErrorFormat = {
  body: (error, request_id) => ({ ...anthropicError(error), request_id }),
  event: (error) => errorEvent(anthropicError(error)),
  fits: (body) => body.type === "error" && OPENAI_ERRORS.fits(body),
};
