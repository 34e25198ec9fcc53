import { createHash } from "node:crypto";

/** 48 bits in hex: short enough to read, and safe for some millions of values. */
export function shortHash(content: string | Buffer): string {
  return createHash("sha256").update(content).digest("hex").slice(0, 12);
}
