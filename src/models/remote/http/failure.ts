/** What went wrong with a request, and whether and when to try it again. */

import { type UpstreamDetails, UpstreamError } from "../../../support/errors.js";
import { backoffMs, type HttpHeaders } from "../../../support/http.js";
import { parseJson } from "../../../support/json-value.js";
import { fieldsOf, listOf, type RequestFields, textOf } from "../fields.js";

/** A response other than 2xx, with the key hidden. Such a request is not billed. */
export interface Refusal {
  headers: HttpHeaders;
  body: string;
  /** The server's own words. */
  reason: string;
}

interface Details extends UpstreamDetails {
  retryable?: boolean;
  retryAfterSeconds?: number | undefined;
  refusal?: Refusal;
}

export class HttpFailure extends UpstreamError {
  readonly #details: Details;

  constructor(status: number, message: string, details: Details = {}) {
    super(status, message, details.retryAfterSeconds, details);
    this.#details = details;
  }

  get retryable(): boolean {
    return this.#details.retryable ?? false;
  }

  /** A rate limit that names no wait most often counts by the minute, so its waits grow twice as fast. */
  backoffMs(failures: number): number {
    return backoffMs(this.status === 429 && this.retryAfterSeconds === undefined ? 2 * failures : failures);
  }

  get refusal(): Refusal | undefined {
    return this.#details.refusal;
  }
}

const MAX_REASON_LENGTH = 400;

/** Gemini puts its error in a list. */
function errorIn(body: string): RequestFields {
  const value = parseJson(body);
  return fieldsOf(Array.isArray(value) ? value[0] : value);
}

/** Google's services give the wait in the body, as a `google.rpc.RetryInfo`. */
export function retryDelayIn(body: string): number | undefined {
  const delays = listOf(fieldsOf(errorIn(body).error).details).map((detail) => textOf(fieldsOf(detail).retryDelay));
  const delay = delays.find((text = "") => /^\d+(\.\d+)?s$/.test(text));
  return delay === undefined ? undefined : Number.parseFloat(delay);
}

export function retryAfterSeconds(headers: HttpHeaders, now: number): number | undefined {
  const amount = (text = ""): number | undefined => (/^\d+(\.\d+)?$/.test(text.trim()) ? Number(text) : undefined);
  const ms = amount(headers["retry-after-ms"]);
  if (ms !== undefined) return ms / 1000;
  const text = headers["retry-after"] ?? "";
  const date = /[a-z]/i.test(text) ? Date.parse(text) : Number.NaN;
  return Number.isNaN(date) ? amount(text) : Math.max(0, (date - now) / 1000);
}

export function isTransient(status: number): boolean {
  return [408, 409, 429].includes(status) || (status >= 500 && status !== 501);
}

/** The message in an error's body, wherever this kind of server puts it. */
export function reasonIn(body: string): string {
  const { error, message, detail } = errorIn(body);
  // OpenRouter says only that a provider failed, and encloses the provider's own answer.
  const enclosed = textOf(fieldsOf(fieldsOf(error).metadata).raw);
  if (enclosed) return reasonIn(enclosed);
  const words = textOf(fieldsOf(error).message) ?? textOf(error) ?? textOf(message) ?? textOf(detail) ?? body;
  const plain = /^\s*<(!doctype|html)/i.test(words) ? "a web page" : words.trim();
  return plain.length > MAX_REASON_LENGTH ? `${plain.slice(0, MAX_REASON_LENGTH)}…` : plain;
}

/** The server's own name for an error. A number only repeats the status. */
export function codeIn(body: string): string | undefined {
  const whole = errorIn(body);
  const { code, status, type } = fieldsOf(whole.error ?? whole);
  return [code, status, type].map(textOf).find((name) => name !== undefined && /^[\w.-]{1,64}$/.test(name));
}

export function requestIdIn(headers: HttpHeaders): string | undefined {
  const id = headers["x-request-id"] ?? headers["request-id"] ?? headers["apim-request-id"];
  return id !== undefined && /^[!-~]{1,128}$/.test(id) ? id : undefined;
}

/** Only a fault in the request is the client's to read. Other reasons tell of the operator's account or machines. */
export function publicMessageOf(status: number, reason: string): string {
  const isClients = [400, 413, 422].includes(status) && reason !== "";
  const words = isClients ? `: ${sentence(reason.replace(/\bhttps?:\/\/\S+/g, "[hidden]"))}` : ".";
  return `The upstream server answered ${status}${words}`;
}

export function sentence(words: string): string {
  return /[.!?…]$/.test(words) ? words : `${words}.`;
}

/** Gives a function that hides these secrets, as they are and as JSON or a URL would spell them. */
export function scrubber(secrets: readonly string[]): (text: string) => string {
  const spellings = secrets.filter(Boolean).flatMap((secret) => {
    const inJson = JSON.stringify(secret).slice(1, -1);
    return [secret, inJson, inJson.replaceAll("/", "\\/"), encodeURIComponent(secret)];
  });
  const patterns = [...new Set(spellings)]
    .sort((a, b) => b.length - a.length)
    .map((spelling) => {
      const literal = spelling.replace(/[^\w]/g, "\\$&");
      // A placeholder such as "x" must not blot out the letters of other words.
      return spelling.length < 8 ? `(?<!\\w)${literal}(?!\\w)` : literal;
    });
  // Some servers repeat a wrong key's two ends, with stars between.
  const pattern = new RegExp([...patterns, "\\bsk-[\\w*.-]{6,}[\\w*]"].join("|"), "g");
  return (text) => text.replace(pattern, "[hidden]");
}
