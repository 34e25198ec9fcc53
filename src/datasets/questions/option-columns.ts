import { quote } from "../../support/suggest.js";
import { FileFault } from "../../tables/bad-file.js";
import { hasColumn } from "../../tables/columns.js";
import { cleanText, findColumn, nameAt, type Table, type TableRow } from "../../tables/table.js";
import { LETTERS, type Option, optionsInCell } from "./option-list.js";
import { placeholderNames } from "./template.js";

export interface OptionColumns {
  /** The name of the one column that lists them all, if it is one. */
  name?: string;
  /** Undefined for a row that has no options. */
  read(row: TableRow): Option[] | undefined;
}

const LIST_NAMES = ["options", "choices", "answer options", "answer choices"];
const NUMBERS = LETTERS.map((_, index) => String(index + 1));
const SERIES = [
  ...["option ", "option", "choice ", "choice"].flatMap((prefix) =>
    [LETTERS, NUMBERS].map((labels) => ({ prefix, labels, minColumns: 2 })),
  ),
  // Two columns called "a" and "b" are as likely to be operands.
  { prefix: "", labels: LETTERS, minColumns: 3 },
];

/** A user's options: a list in one column, or a column for each, such as `A`, `B`, `C` or `option 1`, `option 2`. */
export function findOptionColumns(
  table: Table,
  taken: readonly (number | undefined)[],
  template: string | undefined,
): OptionColumns | undefined {
  const free = (name: string): number | undefined => {
    const position = findColumn(table, name);
    return taken.includes(position) ? undefined : position;
  };
  const list = LIST_NAMES.map(free).find((position) => position !== undefined);
  if (list !== undefined) return { name: nameAt(table, list), read: (row) => listIn(table, row, list) };

  for (const { prefix, labels, minColumns } of SERIES) {
    const columns: { label: string; position: number }[] = [];
    for (const label of labels) {
      const position = free(prefix + label);
      if (position === undefined) break;
      columns.push({ label, position });
    }
    if (columns.length < minColumns) continue;
    // A template that places them itself has said how they should look.
    if (columns.some(({ label }) => hasColumn(placeholderNames(template ?? ""), prefix + label))) return undefined;
    return { read: (row) => seriesIn(row, columns) };
  }
  return undefined;
}

function listIn(table: Table, row: TableRow, position: number): Option[] | undefined {
  const cell = cleanText(row.fields[position] ?? "");
  if (cell === "" || cell === "[]") return undefined;
  const options = optionsInCell(cell);
  if (options) return options;
  const fix = "Write 2 to 26 of them as a JSON array or with | between them, or rename the column.";
  throw new FileFault(`${quote(nameAt(table, position))} does not hold a list of options. ${fix}`, row.line);
}

function seriesIn(row: TableRow, columns: readonly { label: string; position: number }[]): Option[] | undefined {
  const options = columns
    .map(({ label, position }) => ({ label, text: cleanText(row.fields[position] ?? "") }))
    .filter(({ text }) => text !== "");
  return options.length > 0 ? options : undefined;
}
