import { createHash } from "node:crypto";

/** The start of a SHA-256, in hex. Twelve digits are short enough to read, and safe for some millions of values. */
export function shortHash(content: string | Buffer, digits = 12): string {
  return createHash("sha256").update(content).digest("hex").slice(0, digits);
}

/** Lets a page's Content-Security-Policy allow this one inline script or style. */
export function hashSource(text: string): string {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}
