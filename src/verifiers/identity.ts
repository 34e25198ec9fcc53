import { createHash } from "node:crypto";

/** A verifier's id: its kind, and a hash of all that decides its scores. */
export function identity(kind: string, ...settings: unknown[]): string {
  return `${kind}#${createHash("sha256").update(JSON.stringify(settings)).digest("hex").slice(0, 16)}`;
}
