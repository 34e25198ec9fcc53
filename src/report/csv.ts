export type Cell = string | number | boolean | null;

/** One line of a table, by column name. */
export type CsvRecord = Record<string, Cell>;

/** The first record names the columns. */
export function toCsv(records: readonly CsvRecord[]): string {
  const columns = Object.keys(records[0] ?? {});
  const lines = [columns, ...records.map((record) => columns.map((column) => record[column] ?? null))];
  return lines.map(csvLine).join("");
}

export function csvLine(cells: readonly Cell[]): string {
  return `${cells.map(csvCell).join(",")}\n`;
}

export function csvCell(cell: Cell): string {
  if (cell === null) return "";
  if (typeof cell === "boolean") return String(cell);
  if (typeof cell === "number") return Number.isFinite(cell) ? String(Number(cell.toPrecision(12))) : "";
  if (/^-\d+(\.\d+)?$/.test(cell)) return cell;
  // A spreadsheet would run these as formulas. Some split on semicolons or tabs, which starts a new cell.
  return csvField(cell.replace(/(^|[;\t\r\n])(?=["\s]*[=+\-@])/g, "$1'"));
}

/** The text unchanged, even if it is a formula. */
export function csvField(text: string): string {
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
