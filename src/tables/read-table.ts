/** The one reader of tables: for questions, replies, worked solutions and corpora. */
import { badFile, FileFault, inSource, type PlaceUnit } from "./bad-file.js";
import type { HeaderHints } from "./columns.js";
import { findHeader } from "./csv-header.js";
import { csvTable } from "./csv-table.js";
import { decodeVerbatim, LINE_BREAK } from "./decode-text.js";
import { jsonTable } from "./json-table.js";
import { objectTable } from "./object-table.js";
import { isParquet, parquetObjects } from "./parquet.js";
import { readBytes } from "./read-bytes.js";
import type { Table, TableContent } from "./table.js";
import { isCompoundFile, isZip, workbookTable } from "./workbook.js";

export interface TableOptions extends HeaderHints {
  encoding?: string | undefined;
  /** Also keep a CSV file's fields exactly as written, for a caller that writes them out again. */
  verbatim?: boolean | undefined;
}

/** `book.xlsx#Sheet2`. No sheet's name has a slash. */
const SHEET_IN_NAME = /^(.*?\.xls[xm])#([^/\\]+)$/i;

/** Every column of a CSV, TSV, JSON, JSON Lines, Parquet or .xlsx file, gzipped or not. The content decides the format. */
export async function readTable(file: string, options: TableOptions, label = file): Promise<Table> {
  let unit: PlaceUnit = "line";
  try {
    const [, path = file, sheet] = SHEET_IN_NAME.exec(file) ?? [];
    const bytes = await readBytes(path);
    if (isCompoundFile(bytes)) {
      throw new FileFault("This is an old .xls workbook, or one with a password. Save it as a plain .xlsx, or as CSV.");
    }
    if (!isParquet(bytes) && !isZip(bytes)) {
      return { label, unit, ...textTable(decodeVerbatim(bytes, options.encoding), options) };
    }
    unit = "row";
    if (isZip(bytes)) return { label, unit, ...(await workbookTable(bytes, sheet, options)) };
    return { label, unit, ...objectTable(await parquetObjects(bytes)) };
  } catch (error) {
    throw error instanceof FileFault ? badFile(label, error, unit) : error;
  }
}

export function tableOfRows(objects: readonly unknown[], label: string): Table {
  return inSource({ label, unit: "row" }, () => ({ label, unit: "row", ...objectTable(objects) }));
}

function textTable(written: string, options: TableOptions): TableContent {
  const text = withoutFence(written.replace(LINE_BREAK, "\n"));
  if (/^\s*(?:\{\s*"|\[\s*\{)/.test(text)) return jsonTable(text, options);
  const header = findHeader(text, options);
  // A title may start with a bracket too, so anything less clear is JSON only if no line names a column.
  if (!header?.found && /^\s*(?:[[{]|\/\/)|\n *\[?\{\s*"/.test(text.slice(0, 1000))) return jsonTable(text, options);
  if (!header) return { names: [], rows: [] };
  return csvTable(text, header, options.verbatim ? (written.match(LINE_BREAK) ?? []) : undefined);
}

/** A table pasted from a chat comes inside a Markdown code fence. Its lines are blanked, so line numbers hold. */
function withoutFence(text: string): string {
  const opening = /^\s*```\w* *(?=\n)/.exec(text)?.[0];
  const trimmed = text.trimEnd();
  if (opening === undefined || !trimmed.endsWith("\n```")) return text;
  return opening.replace(/[^\n]/g, "") + trimmed.slice(opening.length, -"```".length);
}
