import { isUtf8 } from "node:buffer";
import { FileFault } from "./bad-file.js";

const SAMPLE_BYTES = 4096;
const SAVE_AS_TEXT = "Save the table as CSV, TSV, JSON or JSON Lines, in UTF-8.";

/** First bytes, in hex, of the files that are most often given by mistake. */
const SIGNATURES: readonly (readonly [hex: string, kind: string])[] = [
  ["504b0304", "an Excel workbook or a zip archive"],
  ["d0cf11e0", "an Excel workbook"],
  ["5041523115", "a Parquet file"],
  ["255044462d", "a PDF"],
  ["fffe0000", "UTF-32 text"],
  ["0000feff", "UTF-32 text"],
];

/** Accented letters, punctuation and maths signs in UTF-8, seen as Latin-1. Windows-1252 text does not spell these. */
const UTF8_SEQUENCE = /[\xc2\xc3][\x80-\xbf]|[\xe2\xef\xf0][\x80-\xbf]{2}/;

/** The text of a UTF-8, UTF-16 or Windows-1252 file, with no byte-order mark and every line ending in `\n`. */
export function decodeText(bytes: Buffer): string {
  const start = bytes.toString("hex", 0, 8);
  const signature = SIGNATURES.find(([hex]) => start.startsWith(hex));
  if (signature) throw new FileFault(`This is ${signature[1]}. ${SAVE_AS_TEXT}`);

  const text = decode(bytes)
    .replace(/^\ufeff+/, "")
    .replace(/\r{1,2}\n|\r/g, "\n"); // Python's csv module writes \r\r\n on Windows.
  if (controlShare(text) > 0.25) throw binaryFault();
  return text.endsWith("\x1a") ? text.slice(0, -1) : text; // Windows' `copy` appends this end-of-file mark.
}

function decode(bytes: Buffer): string {
  const utf16 = utf16Order(bytes);
  if (utf16) return decodeUtf16(bytes, utf16);
  return isUtf8(bytes) ? bytes.toString("utf8") : decodeWindows1252(bytes);
}

function utf16Order(bytes: Buffer): "utf-16le" | "utf-16be" | undefined {
  // With no mark, the giveaway is that a header starts in ASCII, whose every other byte is zero.
  const start = bytes.toString("hex", 0, 6);
  if (/^(?:fffe|(?:(?!00)..00){3})/.test(start)) return "utf-16le";
  if (/^(?:feff|(?:00(?!00)..){3})/.test(start)) return "utf-16be";
  return undefined;
}

function decodeUtf16(bytes: Buffer, encoding: string): string {
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new FileFault(`The UTF-16 text is damaged or cut short. ${SAVE_AS_TEXT}`, undefined, { cause });
  }
}

function decodeWindows1252(bytes: Buffer): string {
  const latin1 = bytes.toString("latin1");
  // Any bytes decode as Windows-1252, so it takes less to call them binary.
  if (controlShare(latin1) > 0.02) throw binaryFault();
  if (UTF8_SEQUENCE.test(latin1)) {
    const line = latin1.split(/\r\n|\r|\n/).findIndex((text) => !isUtf8(Buffer.from(text, "latin1"))) + 1;
    throw new FileFault("The file mixes UTF-8 with another encoding. Fix this line and save it all as UTF-8.", line);
  }
  // Without `stream`, some Node releases take a Latin-1 shortcut that loses the euro sign and curly quotes.
  return new TextDecoder("windows-1252").decode(bytes, { stream: true });
}

/** The share of the text's start that is neither printable, white space nor a terminal's bell or escape. */
function controlShare(text: string): number {
  const sample = text.slice(0, SAMPLE_BYTES);
  const controls = [...sample].filter((character) => character < " " && !"\t\n\r\x07\x1b".includes(character));
  return controls.length / Math.max(1, sample.length);
}

function binaryFault(): FileFault {
  return new FileFault(`This is a binary file, not text. ${SAVE_AS_TEXT}`);
}
