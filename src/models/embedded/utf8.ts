import { isUtf8 } from "node:buffer";

/** How many bytes at the end begin a character that is not whole yet. */
function unfinishedLength(bytes: Buffer): number {
  for (let back = 1; back <= Math.min(3, bytes.length); back++) {
    const byte = bytes[bytes.length - back] as number;
    if ((byte & 0xc0) === 0x80) continue;
    const needed = byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 1;
    return needed > back ? back : 0;
  }
  return 0;
}

/**
 * Decodes the whole characters in `bytes` (one character a byte) and returns the rest for the next token.
 * `TextDecoder` would hide that rest, and a fork has to copy it.
 */
export function decodeWhole(bytes: string): { text: string; rest: string } {
  const buffer = Buffer.from(bytes, "latin1");
  const end = buffer.length - unfinishedLength(buffer);
  return { text: buffer.toString("utf8", 0, end), rest: bytes.slice(end) };
}

/** Whether `bytes` (one character a byte) are UTF-8, or the start of some. */
export function mayBeUtf8(bytes: string): boolean {
  const buffer = Buffer.from(bytes, "latin1");
  if (isUtf8(buffer)) return true;
  // Every first byte takes the lowest or the highest byte after it, and then any.
  const endings = ["\x80", "\xbf"].flatMap((byte) => [1, 2, 3].map((count) => byte.repeat(count)));
  return endings.some((ending) => isUtf8(Buffer.from(bytes + ending, "latin1")));
}
