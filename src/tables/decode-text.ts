import { InputError } from "../support/errors.js";
import { quote } from "../support/suggest.js";
import { FileFault } from "./bad-file.js";

/** By a file's first bytes, in hex. */
const BYTE_ORDER_MARKS = { efbbbf: "utf-8", fffe: "utf-16le", feff: "utf-16be" };

/** Text has no NUL in its first line. A workbook does, and so does UTF-16 that is read as anything else. */
const EARLY_NUL = /^[^\n\0]*\n?\0/;

/** Python's csv module writes \r\r\n on Windows. */
export const LINE_BREAK = /\r{0,2}\n|\r/g;

/** How many times `\n` occurs in `text` from `start` up to `end`. */
export function countLineBreaks(text: string, start = 0, end = text.length): number {
  let count = 0;
  for (let index = start; index < end; index++) if (text.charCodeAt(index) === 0x0a) count++;
  return count;
}

export const ENCODING_NAMES = "an encoding's name, such as utf-8, utf-16le, windows-1252, shift_jis or gbk";

export function isEncoding(name: string): boolean {
  try {
    return Boolean(new TextDecoder(name));
  } catch {
    return false;
  }
}

/** A file's text, with no byte-order mark and every line ending in `\n`. */
export function decodeText(bytes: Buffer, named?: string): string {
  return decodeVerbatim(bytes, named).replace(LINE_BREAK, "\n");
}

/** As the byte-order mark says, or else as `named`. Nothing is guessed: most bytes are valid in most code pages. */
export function decodeVerbatim(bytes: Buffer, named = "utf-8"): string {
  if (!isEncoding(named)) throw new InputError("bad-option", `${quote(named)} is not ${ENCODING_NAMES}.`);
  const start = bytes.toString("hex", 0, 3);
  const marked = Object.entries(BYTE_ORDER_MARKS).find(([mark]) => start.startsWith(mark))?.[1];
  const decoder = new TextDecoder(marked ?? named, { fatal: true });
  let text: string;
  try {
    // Without `stream`, Node 20 reads Windows-1252 as Latin-1, which loses the euro sign and curly quotes.
    text = decoder.decode(bytes, { stream: decoder.encoding !== "utf-8" }) + decoder.decode();
  } catch {
    throw notText(decoder.encoding, firstBadLine(bytes, decoder.encoding), marked !== undefined);
  }
  if (EARLY_NUL.test(text)) throw notText(decoder.encoding, undefined, marked !== undefined);
  text = text.replace(/^\ufeff+/, "");
  return text.endsWith("\x1a") ? text.slice(0, -1) : text; // Windows' `copy` appends this end-of-file mark.
}

function firstBadLine(bytes: Buffer, encoding: string): number {
  const [before = ""] = new TextDecoder(encoding).decode(bytes).split("\ufffd", 1);
  return before.split(LINE_BREAK).length;
}

export function notText(encoding: string, line?: number, isMarked = false): FileFault {
  const fix = isMarked
    ? ", as its byte-order mark claims, and a mark overrules --encoding. Save it again as UTF-8"
    : ". Save it as text in UTF-8, or name its encoding with --encoding, such as windows-1252 or utf-16le";
  return new FileFault(`This is not ${encoding.toUpperCase()} text${fix}.`, line);
}
