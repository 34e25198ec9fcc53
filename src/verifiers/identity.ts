import { shortHash } from "../core/hash.js";

/** A verifier's id: its kind, and a hash of all that decides its scores. */
export function identity(kind: string, ...settings: unknown[]): string {
  return `${kind}#${shortHash(JSON.stringify(settings), 16)}`;
}
