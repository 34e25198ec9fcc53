import { quote } from "../support/suggest.js";
import { FileFault } from "./bad-file.js";
import { normalName } from "./columns.js";
import type { CsvHeader } from "./csv-header.js";
import { type CsvRecord, csvRecords, verbatimFields } from "./csv-records.js";
import { checkLastRow } from "./spreadsheet-checks.js";
import type { TableContent } from "./table.js";

/** The rows below the header of a delimited file. Given the file's own `lineBreaks`, each has `verbatim` fields too. */
export function csvTable(text: string, header: CsvHeader, lineBreaks?: readonly string[]): TableContent {
  const { delimiter } = header;
  const records = csvRecords(text.slice(header.offset), delimiter, header.line)
    .slice(1)
    .filter((record) => !repeatsHeader(record, header) && !underlinesHeader(record, header));
  const last = records.at(-1);
  if (last) checkLastRow(last);
  for (const record of records) checkNotWider(record, header);

  const names = header.names.map((name) => name.trim());
  // Spreadsheets and Markdown pad a table with columns that hold nothing.
  const isKept = names.map((name, position) => name !== "" || records.some(({ fields }) => fields[position]?.trim()));
  const kept = (fields: string[]): string[] =>
    fields.every((_, position) => isKept[position]) ? fields : fields.filter((_, position) => isKept[position]);
  const rows = records.map((record) => ({
    line: record.line,
    fields: kept(record.fields),
    verbatim: lineBreaks && kept(verbatimFields(record, delimiter, lineBreaks)),
  }));
  return { names: kept(names), headerLine: header.line, delimiter, rows };
}

function checkNotWider({ line, fields }: CsvRecord, header: CsvHeader): void {
  const width = filledWidth(header.names);
  const filled = filledWidth(fields);
  if (filled > width) {
    const fix = `Put double quotes around a field that holds ${quote(header.delimiter)}, or name the extra column.`;
    throw new FileFault(`This row has ${filled} fields but the header has ${width}. ${fix}`, line);
  }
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
