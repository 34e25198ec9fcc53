import { readSync } from "node:fs";

const WINDOW_BYTES = 1 << 20;
/** Ten times the largest real header. It bounds the time that a corrupt one can take. */
const MAX_HEADER_BYTES = 160e6;

/** What is wrong with a GGUF, worded to follow its path. */
export class GgufError extends Error {}

/**
 * Walks a file's header through a small window. It reads synchronously, because a vocabulary is hundreds of
 * thousands of tiny steps: a few milliseconds in all this way, and far longer with a promise for each.
 */
export class HeaderCursor {
  position = 0;
  private readonly window: Buffer = Buffer.allocUnsafe(WINDOW_BYTES);
  private windowStart = 0;
  private windowEnd = 0;

  constructor(
    private readonly descriptor: number,
    private readonly fileBytes: number,
  ) {}

  /** Fails unless this many more bytes can belong to the header. */
  expect(bytes: number): void {
    const end = this.position + bytes;
    if (end > MAX_HEADER_BYTES) throw new GgufError("is corrupt: its header gives an impossible size");
    if (end > this.fileBytes) throw new GgufError("is cut off inside its header");
  }

  skip(bytes: number): void {
    this.expect(bytes);
    this.position += bytes;
  }

  /** The next bytes, valid until the next read. */
  bytes(length: number): Buffer {
    const start = this.advance(length);
    return this.window.subarray(start, start + length);
  }

  uint32(): number {
    return this.window.readUInt32LE(this.advance(4));
  }

  /** Inexact above 2^53, which no honest size reaches. */
  uint64(): number {
    const start = this.advance(8);
    return this.window.readUInt32LE(start) + this.window.readUInt32LE(start + 4) * 2 ** 32;
  }

  /** A string too long for the window is skipped and read as empty. */
  string(): string {
    const length = this.uint64();
    if (length <= WINDOW_BYTES) return this.bytes(length).toString();
    this.skip(length);
    return "";
  }

  private advance(length: number): number {
    const start = this.position;
    this.skip(length);
    if (this.position > this.windowEnd) {
      this.windowStart = start;
      this.windowEnd = start + readSync(this.descriptor, this.window, 0, WINDOW_BYTES, start);
      if (this.position > this.windowEnd) throw new GgufError("is cut off inside its header");
    }
    return start - this.windowStart;
  }
}
