import { randomUUID } from "node:crypto";
import { shortHash } from "../support/hash.js";

/** A verifier's id: its kind, and a hash of all that decides its scores. */
export function identity(kind: string, ...settings: unknown[]): string {
  return `${kind}#${shortHash(JSON.stringify(settings), 16)}`;
}

const ONE_OFF = /~[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g;

/**
 * What ends the id of a user's function. Its source does not say what it closes over, so without a `cacheKey` the id
 * is new each time, and nothing that was stored under it is used again.
 */
export function functionSuffix(given: unknown): string {
  if (typeof given !== "function") return "";
  return "cacheKey" in given && given.cacheKey !== undefined ? identity("", given.cacheKey) : `~${randomUUID()}`;
}

/** Takes the new part out of every such id, to tell whether two runs may have had the same functions. */
export const withoutOneOffs = (text: string): string => text.replace(ONE_OFF, "");
