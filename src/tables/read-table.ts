import { quote } from "../support/suggest.js";
import { badFile, FileFault } from "./bad-file.js";
import { namesAll, type RawRow, type TableColumn } from "./columns.js";
import { csvRows } from "./csv-rows.js";
import { decodeText } from "./decode-text.js";
import { jsonRows } from "./json-rows.js";
import { isParquet } from "./parquet.js";
import { readBytes } from "./read-bytes.js";
import { sniff, withoutFence } from "./sniff.js";

export interface TableRow<Key extends string> {
  /** The line of the file on which the row starts, from 1. */
  line: number;
  cells: Record<Key, string>;
  /** The cells that were JSON arrays or objects. */
  nested: Key[];
}

/**
 * Reads the given columns of a CSV, TSV, JSON or JSON Lines file, gzipped or not. The content decides the format;
 * the extension is ignored. Gives at least one row, in file order, or throws a "bad-file" `InputError`.
 * Unlike `readWholeTable`, it knows its columns, so it catches a key that is misspelt in one row, and keeps nested
 * JSON as it was written.
 */
export async function readTable<Key extends string>(
  file: string,
  columns: Readonly<Record<Key, TableColumn>>,
  encoding?: string,
): Promise<TableRow<Key>[]> {
  try {
    const wanted = Object.values<TableColumn>(columns);
    const bytes = await readBytes(file);
    if (isParquet(bytes)) throw new FileFault("This is a Parquet file. Save the table as CSV or JSON Lines.");
    const rows = parseRows(withoutFence(decodeText(bytes, encoding)), wanted);
    if (rows.length === 0) {
      const names = wanted.flatMap((column) => (column.optional ? [] : quote(column.name))).join(" and ");
      throw new FileFault(`The file has no rows. Add at least one, with ${names}.`);
    }
    return rows.map((row) => keyedRow(row, columns));
  } catch (error) {
    throw error instanceof FileFault ? badFile(file, error) : error;
  }
}

function parseRows(text: string, columns: readonly TableColumn[]): RawRow[] {
  const found = sniff(text, columns, namesAll(columns));
  if (found === "json") return jsonRows(text, columns);
  return found ? csvRows(text, found, columns) : [];
}

function keyedRow<Key extends string>(
  { line, values, nested }: RawRow,
  columns: Readonly<Record<Key, TableColumn>>,
): TableRow<Key> {
  const entries = Object.entries<TableColumn>(columns).map(([key, column], index) => {
    const value = values[index] ?? "";
    if (!column.allowEmpty && value.trim() === "") {
      throw new FileFault(`${quote(column.name)} is empty in this row. Fill it in, or remove the row.`, line);
    }
    return [key, value];
  });
  return {
    line,
    cells: Object.fromEntries(entries) as Record<Key, string>,
    nested: (Object.keys(columns) as Key[]).filter((_, index) => nested?.[index]),
  };
}
