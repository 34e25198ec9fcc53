export type CsvCell = string | number | boolean | null;

/** One line of a table, by column name. */
export type CsvRow = Record<string, CsvCell>;

/** The first record names the columns. */
export function toCsv(records: readonly CsvRow[]): string {
  const columns = Object.keys(records[0] ?? {});
  const lines = [columns, ...records.map((record) => columns.map((column) => record[column] ?? null))];
  return lines.map(csvLine).join("");
}

export function csvLine(cells: readonly CsvCell[]): string {
  return `${cells.map(csvCell).join(",")}\n`;
}

export function csvCell(cell: CsvCell): string {
  if (cell === null) return "";
  if (typeof cell === "boolean") return String(cell);
  if (typeof cell === "number") return Number.isFinite(cell) ? String(Number(cell.toPrecision(12))) : "";
  if (/^-\d+(\.\d+)?$/.test(cell)) return cell;
  // A spreadsheet would run these as formulas. Some split on semicolons or tabs, which starts a new cell.
  return csvField(cell.replace(/(^|[;\t\r\n])(?=["\s]*[=+\-@])/g, "$1'"));
}

/** A leading `+`, `-` or `@` is not enough to make a formula: phone numbers, handles and list items have one too. */
const FORMULA = /^["\s]*(?:=|[+\-@].*?(?:\p{L}\w{0,8} {0,8}\(|\||\d[+*]\d))/su;
/** Some spreadsheets start a new cell after a `;`, a tab or a line break. Only a call is escaped there. */
const CALL = /^[" ]*[=+\-@].*?(?:\p{L}\w{0,8}\(|\|)/u;

/** A user's own value: unchanged, unless a spreadsheet would run it. */
export function ownCsvCell(text: string): string {
  const parts = text.split(/(?<=[;\t\r\n])/);
  const marked = parts.map((part, index) => ((index === 0 ? FORMULA.test(text) : CALL.test(part)) ? `'${part}` : part));
  return csvField(marked.join(""));
}

function csvField(text: string): string {
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
