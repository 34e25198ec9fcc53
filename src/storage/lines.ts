import { isUtf8 } from "node:buffer";
import { open } from "node:fs/promises";
import { unreadable } from "../support/file-errors.js";

export interface Place {
  /** From 1. */
  line: number;
  offset: number;
  bytes: number;
}

export interface FileLine extends Place {
  text: string;
  /** If not, `text` has U+FFFD in place of the other bytes. */
  isUtf8: boolean;
  /** False for a last line that has no line break, and so may be torn. */
  ended: boolean;
}

const LINE_FEED = 0x0a;

/** A file's lines that are not blank, without holding more than one. */
export async function* linesOf(path: string): AsyncGenerator<FileLine> {
  const file = await open(path).catch((cause: unknown) => Promise.reject(unreadable(path, cause)));
  let parts: Buffer[] = [];
  let place = { line: 1, offset: 0 };
  const take = (ended: boolean): FileLine => {
    const bytes = Buffer.concat(parts);
    const line = { ...place, bytes: bytes.length, text: bytes.toString(), isUtf8: isUtf8(bytes), ended };
    place = { line: place.line + 1, offset: place.offset + bytes.length + 1 };
    parts = [];
    return line;
  };
  // The stream closes the file, however the loop ends.
  for await (let rest of file.createReadStream() as AsyncIterable<Buffer>) {
    for (let end = rest.indexOf(LINE_FEED); end >= 0; end = rest.indexOf(LINE_FEED)) {
      parts.push(rest.subarray(0, end));
      rest = rest.subarray(end + 1);
      const line = take(true);
      if (line.text.trim() !== "") yield line;
    }
    parts.push(rest);
  }
  const last = take(false);
  if (last.text.trim() !== "") yield last;
}
