import { badFile, FileFault, type PlaceUnit } from "./bad-file.js";
import type { HeaderTest, TableColumn } from "./columns.js";
import type { CsvHeader } from "./csv-header.js";
import { verbatimFields } from "./csv-records.js";
import { checkNotWider, recordsBelow } from "./csv-rows.js";
import { decodeVerbatim, LINE_BREAK } from "./decode-text.js";
import { jsonTable } from "./json-table.js";
import { objectTable } from "./object-table.js";
import { isParquet, parquetObjects } from "./parquet.js";
import { readBytes } from "./read-bytes.js";
import { sniff, withoutFence } from "./sniff.js";
import type { Table } from "./table.js";

/** How to tell the table from a title above it or an object around it, before its columns are known. */
export interface HeaderHints {
  likely: readonly TableColumn[];
  isHeader: HeaderTest;
}

type Content = Omit<Table, "label" | "unit">;

/** Every column of a CSV, TSV, JSON, JSON Lines or Parquet file, gzipped or not. The content decides the format. */
export async function readWholeTable(
  file: string,
  hints: HeaderHints & { encoding?: string | undefined },
  label = file,
): Promise<Table> {
  let unit: PlaceUnit = "line";
  try {
    const bytes = await readBytes(file);
    if (!isParquet(bytes)) return { label, unit, ...textTable(decodeVerbatim(bytes, hints.encoding), hints) };
    unit = "row";
    return { label, unit, ...objectTable(await parquetObjects(bytes)) };
  } catch (error) {
    throw error instanceof FileFault ? badFile(label, error, unit) : error;
  }
}

export function tableOfRows(objects: readonly unknown[], label: string): Table {
  try {
    return { label, unit: "row", ...objectTable(objects) };
  } catch (error) {
    throw error instanceof FileFault ? badFile(label, error, "row") : error;
  }
}

function textTable(written: string, { likely, isHeader }: HeaderHints): Content {
  const text = withoutFence(written.replace(LINE_BREAK, "\n"));
  const found = sniff(text, likely, isHeader);
  if (found === "json") return jsonTable(text, likely, isHeader);
  return found ? csvTable(text, found, written.match(LINE_BREAK) ?? []) : { names: [], rows: [] };
}

function csvTable(text: string, header: CsvHeader, lineBreaks: readonly string[]): Content {
  const records = recordsBelow(text, header);
  for (const record of records) checkNotWider(record, header);
  const names = header.names.map((name) => name.trim());
  // Spreadsheets and Markdown pad a table with columns that hold nothing.
  const kept = names.map((name, position) => name !== "" || records.some(({ fields }) => fields[position]?.trim()));
  const isKept = (_: string, position: number): boolean => kept[position] === true;
  return {
    names: names.filter(isKept),
    headerLine: header.line,
    delimiter: header.delimiter,
    rows: records.map((record) => ({
      line: record.line,
      fields: record.fields.filter(isKept),
      verbatim: verbatimFields(record, header.delimiter, lineBreaks).filter(isKept),
    })),
  };
}
