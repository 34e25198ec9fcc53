import { quote } from "../support/suggest.js";
import { FileFault } from "./bad-file.js";
import type { CsvRecord } from "./csv-records.js";

const FORMULA_ERROR = /^#(?:N\/A|(?:DIV\/0|NULL|NUM|REF|SPILL|VALUE)!|NAME\?)$/;
const DECIMAL_COMMA = /^[-−]?\d[\d.\s]*,\d+$/;
const THOUSANDS_COMMA = /^[-−]?[1-9]\d{0,2},\d{3}$/;
const SUMMARY_LABEL = /^(?:(?:grand )?totals?|sum|average):?$/i;

/** Refuses a formula's error, and where a number is expected, `3,5` in a file of semicolons. Neither would ever match. */
export function checkCell(
  cell: string,
  column: { name: string; mayBeNumber: boolean },
  delimiter: string,
  line: number,
): void {
  const value = cell.trim();
  if (FORMULA_ERROR.test(value)) {
    throw new FileFault(`${quote(column.name)} holds the spreadsheet error ${value}. Put the value there.`, line);
  }
  // Spreadsheets separate with semicolons in the countries that write 3,5 for 3.5.
  if (column.mayBeNumber && delimiter === ";" && DECIMAL_COMMA.test(value) && !THOUSANDS_COMMA.test(value)) {
    const fix = "Write numbers as 1234.5, and put a space after the comma of a list.";
    throw new FileFault(`${quote(value)} could be a decimal number or a list. ${fix}`, line);
  }
}

/** Refuses a last row of totals, which would count as one more question. */
export function checkLastRow({ line, fields }: Pick<CsvRecord, "line" | "fields">): void {
  const label = fields[0]?.trim() ?? "";
  const restAreNumbers = fields.slice(1).every((field) => !/\p{L}/u.test(field));
  if (SUMMARY_LABEL.test(label) && restAreNumbers) {
    throw new FileFault(`This ${quote(label)} row looks like a summary, not data. Remove it.`, line);
  }
}
