import { countPresent, type HeaderHints } from "./columns.js";
import { firstRecord } from "./csv-records.js";

export interface CsvHeader {
  /** Where it starts in the text. */
  offset: number;
  line: number;
  delimiter: string;
  names: string[];
  /** How many of the likely columns it names. */
  found: number;
}

const DELIMITERS = [",", "\t", ";", "|"];
const MAX_LINES_SEARCHED = 30;
const MAX_HEADER_LENGTH = 2 ** 17;

/** Excel's note of the delimiter, on a first line of its own. */
const SEP_LINE = /^"?sep=([^\n"])"?[,;\t ]*\n/i;

/**
 * The first line that passes `isHeader`, under any delimiter; what is above it is a title. Failing that, the line
 * most like a header, for the error message. Going by names is safer than counting delimiters, which prose is full of.
 */
export function findHeader(text: string, { likely, isHeader }: HeaderHints): CsvHeader | undefined {
  let best: CsvHeader | undefined;
  for (const candidate of candidates(text, likely)) {
    if (best && candidate.line > best.line && isHeader(best.names)) break;
    if (!best || isBetter(candidate, best)) best = candidate;
  }
  return best;
}

function* candidates(text: string, likely: readonly string[]): Generator<CsvHeader> {
  const declared = SEP_LINE.exec(text)?.[1];
  const delimiters = declared === undefined ? DELIMITERS : [...new Set([declared, ...DELIMITERS])];
  let searched = 0;
  let offset = 0;
  for (const [index, content] of text.slice(0, MAX_HEADER_LENGTH).split("\n").entries()) {
    const isSepLine = index === 0 && declared !== undefined;
    if (!isSepLine && /[^\s,;|"]/.test(content)) {
      for (const delimiter of delimiters) {
        const names = firstRecord(text.slice(offset, offset + MAX_HEADER_LENGTH), delimiter);
        yield { offset, line: index + 1, delimiter, names, found: countPresent(likely, names) };
      }
      if (++searched === MAX_LINES_SEARCHED) return;
    }
    offset += content.length + 1;
  }
}

function isBetter(candidate: CsvHeader, best: CsvHeader): boolean {
  if (candidate.found !== best.found) return candidate.found > best.found;
  // A lone cell is more likely a title than a header.
  const mayReplace = candidate.line === best.line || namedCells(best) < 2;
  return mayReplace && namedCells(candidate) > namedCells(best);
}

function namedCells(header: CsvHeader): number {
  return header.names.filter((name) => name.trim() !== "").length;
}
