import { type ErrorCode, messageOf, oneLine, ThinkfoldError, UpstreamError } from "../../support/errors.js";

/** These fail one question, or clear up by themselves. Any other error would fail every question, so it ends the run. */
const TEMPORARY_CODES: readonly ErrorCode[] = [
  "engine-died",
  "engine-failed",
  "prompt-too-long",
  "bad-question",
  "sandbox-failed",
  "scorer-failed",
  "verifier-failed",
  "cost-limit",
];

/** A wrong key or a wrong model's name is no outage. */
const LASTING_STATUSES = [401, 402, 403, 404];

export function isOutage(error: unknown): boolean {
  return error instanceof UpstreamError && !LASTING_STATUSES.includes(error.status);
}

export function isTemporary(error: unknown): boolean {
  if (!(error instanceof ThinkfoldError)) return false;
  // A verifier's server refuses a wrong key for every question too.
  if (error.cause instanceof UpstreamError && !isOutage(error.cause)) return false;
  return isOutage(error) || TEMPORARY_CODES.includes(error.code);
}

export interface Failure {
  failure: string;
}

export function isFailure<Value extends object>(outcome: Value | Failure): outcome is Failure {
  return "failure" in outcome;
}

/** The work's value, or why it failed. A failure is never stored as a result, so the next run tries again. */
export async function attempt<Value>(work: () => Promise<Value>): Promise<Value | Failure> {
  try {
    return await work();
  } catch (error) {
    if (isTemporary(error)) return { failure: oneLine(messageOf(error)) };
    throw error;
  }
}
