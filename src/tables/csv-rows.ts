import { quote } from "../support/suggest.js";
import { FileFault } from "./bad-file.js";
import { checkPresent, normalName, positionsOf, type RawRow, type TableColumn } from "./columns.js";
import type { CsvHeader } from "./csv-header.js";
import { type CsvRecord, csvRecords } from "./csv-records.js";
import { checkCell, checkLastRow } from "./spreadsheet-checks.js";

/** The rows below the header of a delimited file. */
export function csvRows(text: string, header: CsvHeader, columns: readonly TableColumn[]): RawRow[] {
  checkPresent(columns, header.names, header.line);
  const positions = positionsOf(columns, header.names, header.line);
  const lastNeeded = Math.max(...positions.filter((_, index) => !columns[index]?.optional));
  return recordsBelow(text, header).map((record) => {
    checkNotWider(record, header);
    if (record.fields.length <= lastNeeded) throw shortRow(record, filledWidth(header.names));
    const values = columns.map((column, index) => {
      const cell = record.fields[positions[index] ?? -1] ?? "";
      checkCell(cell, column, header.delimiter, record.line);
      return cell;
    });
    return { line: record.line, values };
  });
}

export function recordsBelow(text: string, header: CsvHeader): CsvRecord[] {
  const records = csvRecords(text.slice(header.offset), header.delimiter, header.line)
    .slice(1)
    .filter((record) => !repeatsHeader(record, header) && !underlinesHeader(record, header));
  const last = records.at(-1);
  if (last) checkLastRow(last);
  return records;
}

export function checkNotWider({ line, fields }: CsvRecord, header: CsvHeader): void {
  const width = filledWidth(header.names);
  const filled = filledWidth(fields);
  if (filled > width) {
    const fix = `Put double quotes around a field that holds ${quote(header.delimiter)}, or name the extra column.`;
    throw new FileFault(`This row has ${filled} fields but the header has ${width}. ${fix}`, line);
  }
}

/** Padding a short row would turn the second line of an unquoted field into a row of its own. */
export function shortRow({ line, fields }: Omit<CsvRecord, "raw">, width: number): FileFault {
  const fix = "Complete or remove it, or put double quotes around a field that holds a line break.";
  return new FileFault(`This row has only ${fields.length} of the header's ${width} fields. ${fix}`, line);
}

/** Spreadsheets pad rows with empty fields, which do not count. */
function filledWidth(fields: readonly string[]): number {
  return fields.findLastIndex((field) => field.trim() !== "") + 1;
}

/** Files joined end to end repeat their header. */
function repeatsHeader({ fields }: CsvRecord, { names }: CsvHeader): boolean {
  return names.every((name, position) => normalName(name) === normalName(fields[position] ?? ""));
}

/** The `|---|---|` of a Markdown table. */
function underlinesHeader({ line, fields }: CsvRecord, header: CsvHeader): boolean {
  return header.delimiter === "|" && line === header.line + 1 && /^[-:+\s]+$/.test(fields.join(""));
}
