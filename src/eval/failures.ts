import { type ErrorCode, messageOf, oneLine, ThinkfoldError } from "../core/errors.js";

/** These befall one question, or pass. Anything else would befall every question, so it ends the command. */
const PASSING: readonly ErrorCode[] = [
  "engine-died",
  "engine-failed",
  "prompt-too-long",
  "bad-question",
  "sandbox-failed",
  "scorer-failed",
];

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
    if (error instanceof ThinkfoldError && PASSING.includes(error.code)) return { failure: oneLine(messageOf(error)) };
    throw error;
  }
}
