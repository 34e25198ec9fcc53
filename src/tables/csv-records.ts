import { CsvError, type Options, parse } from "csv-parse/sync";
import { FileFault } from "./bad-file.js";
import { countLineBreaks } from "./decode-text.js";
import { checkValueCount } from "./limits.js";

export interface CsvRecord {
  line: number;
  fields: string[];
  /** The record as the text spells it. */
  raw: string;
}

/** People write `5" disk` and `a, "b"`, which strict CSV forbids. `checkedField` still refuses an unclosed quote. */
const LENIENT: Options = { record_delimiter: "\n", relax_quotes: true, relax_column_count: true, ltrim: true };

/** The fields of the record that `text` starts with, or none if it is broken. */
export function firstRecord(text: string, delimiter: string, options?: Options): string[] {
  try {
    const [fields = []] = parse(text, { ...LENIENT, ...options, delimiter, to: 1 });
    return fields.map(withoutPaddedQuotes);
  } catch (error) {
    if (error instanceof CsvError) return [];
    throw error;
  }
}

/** Every record that is not empty. `text` starts on `firstLine` of its file. */
export function csvRecords(text: string, delimiter: string, firstLine: number): CsvRecord[] {
  const records: CsvRecord[] = [];
  let values = 0;
  let linesInRecords = 0;
  const lineAfter = (emptyLines: number): number => firstLine + linesInRecords + emptyLines;

  const collect: NonNullable<Options["on_record"]> = (parsed, info) => {
    // With `raw`, csv-parse passes this object, though its types still say `string[]`.
    const { record, raw } = parsed as unknown as { record: string[]; raw: string };
    const line = lineAfter(info.empty_lines);
    linesInRecords += record.reduce((lines, field) => lines + countLineBreaks(field), 1);
    values += record.length;
    checkValueCount(values);
    const fields = record.map((field) => checkedField(field, raw, delimiter, line));
    if (fields.some((field) => field.trim() !== "")) records.push({ line, fields, raw });
    return null;
  };

  try {
    parse(text, { ...LENIENT, delimiter, raw: true, skip_empty_lines: true, on_record: collect });
  } catch (error) {
    if (error instanceof CsvError) throw quoteFault(lineAfter(Number(error.empty_lines)));
    throw error;
  }
  return records;
}

/** A record's fields with their leading spaces and line breaks as written. `lineBreaks` lists all of the file's. */
export function verbatimFields(record: CsvRecord, delimiter: string, lineBreaks: readonly string[]): string[] {
  const { line, fields, raw } = record;
  const mayBePadded = raw.split(delimiter).some((part) => /^\s/.test(part));
  const padded = mayBePadded ? firstRecord(raw.replace(/^\n+/, ""), delimiter, { ltrim: false }) : [];
  let next = line - 1;
  return fields.map((field, position) => {
    const whole = padded[position]?.trimStart() === field ? (padded[position] as string) : field;
    return whole.replaceAll("\n", () => lineBreaks[next++] ?? "\n");
  });
}

/**
 * When a quoted field's closing quote is not at its end, csv-parse keeps the quotes and goes on. That is right for
 * `"Paris" it is`, but it would also let an unclosed quote swallow every row up to the next quote.
 */
function checkedField(field: string, raw: string, delimiter: string, line: number): string {
  if (!field.startsWith('"') || raw.includes(quoted(field))) return field;
  const unpadded = withoutPaddedQuotes(field);
  if (raw.includes(quoted(unpadded))) return unpadded;
  if (["\n", delimiter, '\\"'].some((mark) => field.includes(mark))) throw quoteFault(line);
  return field;
}

/** A space after the closing quote is enough for csv-parse to keep both quotes. */
function withoutPaddedQuotes(field: string): string {
  return field.replace(/^"(.*)"\s+$/s, "$1");
}

function quoted(field: string): string {
  return `"${field.replaceAll('"', '""')}"`;
}

function quoteFault(line: number): FileFault {
  return new FileFault(
    'A quote in this row is not closed at the end of its field. Close it, and write a quote inside a field as "".',
    line,
  );
}
