import { randomUUID } from "node:crypto";
import { shortHash } from "../support/hash.js";

/** A verifier's id: its kind, and a hash of all that decides its scores. */
export function identity(kind: string, ...settings: unknown[]): string {
  return `${kind}#${shortHash(JSON.stringify(settings), 16)}`;
}

const ONE_OFF = /~[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g;

/**
 * The suffix of a user function's id. Its source does not show what it closes over, so without a `cacheKey` the suffix
 * is random, and stored results are never reused.
 */
export function functionSuffix(given: unknown): string {
  if (typeof given !== "function") return "";
  return "cacheKey" in given && given.cacheKey !== undefined ? identity("", given.cacheKey) : `~${randomUUID()}`;
}

/** Removes the random suffixes from ids, to tell whether two runs may have had the same functions. */
export const withoutOneOffs = (text: string): string => text.replace(ONE_OFF, "");
