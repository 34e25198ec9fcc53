/** Keeps a request within the model's context, which a server can count and we can only estimate. */

import { isOpenEnded } from "../../runtime/limits/open-ended.js";
import type { GenerateRequest } from "../../runtime/model.js";
import { InputError } from "../../support/errors.js";
import { type HttpFailure, sentence } from "./http/failure.js";
import type { Profile } from "./profile.js";

/** The estimate may be wrong, so it is for the server to say that there is no room at all. */
const MIN_ROOM = 32;
/** For a route that needs a length, where nothing sets one. A server that refuses it is asked for half. */
const DEFAULT_REQUIRED_LENGTH = 32_000;

const OVER_CONTEXT = /context (length|size|window)|maximum model length|max_model_len|(prompt|input) is too long/i;
const NAMES_LENGTH = /max_(completion_|new_)?tokens|(in|for) the (completion|output)|output tokens/i;
const TOO_LARGE = /too large|at most|maximum|exceed|less than or equal|valid range/i;

export function lengthWithin(profile: Profile, promptTokens: number, request: GenerateRequest): number {
  const { contextTokens, observed } = profile;
  const room = (contextTokens ?? Number.POSITIVE_INFINITY) - promptTokens - (request.contextMargin ?? 0);
  const length = Math.min(request.maxTokens, Math.max(MIN_ROOM, room));
  return observed.likelyLength(isOpenEnded(length) ? DEFAULT_REQUIRED_LENGTH : length);
}

export function isOverContext({ status }: HttpFailure, reason: string): boolean {
  // With a 5xx, other requests may have filled a cache that they share.
  return OVER_CONTEXT.test(reason) && (status < 500 ? status !== 429 : /\b(prompt|input)\b/.test(reason));
}

/** The same request with a lower limit on length may be taken. */
export function isOverLength({ status, refusal }: HttpFailure, reason: string): boolean {
  return refusal !== undefined && status === 400 && NAMES_LENGTH.test(reason) && TOO_LARGE.test(reason);
}

/**
 * Groq counts the limit on length against its tokens a minute, and refuses a request that is over them by itself.
 * Gives that allowance where a lower limit would bring the request within it.
 */
export function allowanceIn(reason: string, maxTokens: number): number | undefined {
  const [, allowed, asked] = (/request too large.*limit (\d+), requested (\d+)/i.exec(reason) ?? []).map(Number);
  return allowed !== undefined && (asked as number) - maxTokens < allowed ? allowed : undefined;
}

/** OpenAI reports as an error a reply whose hidden reasoning took all its tokens, and bills it. */
export function isSpent({ message }: HttpFailure): boolean {
  return /could not finish the message because max_tokens/i.test(message);
}

export function promptTooLong({ model, contextTokens, kind }: Profile, reason: string): InputError {
  const context = contextTokens === undefined ? "context" : `context of ${contextTokens} tokens`;
  const fix =
    kind.name === "ollama" ? "start Ollama with a higher OLLAMA_CONTEXT_LENGTH" : "give the server a longer context";
  const problem = `The prompt does not fit ${model}'s ${context}: ${sentence(reason)} Shorten it`;
  return new InputError("prompt-too-long", `${problem}, or ${fix}.`, { publicMessage: `${problem}.` });
}
