/** A table in memory, and the functions that read its columns and cells. */
import { stripVTControlCharacters } from "node:util";
import { nearest, quote } from "../support/suggest.js";
import { FileFault, type PlaceUnit } from "./bad-file.js";
import { hasColumn, normalName, noSuchColumn } from "./columns.js";
import { checkCell } from "./spreadsheet-checks.js";

/** One key and value of a row that is an object. */
export interface RowMember {
  key: string;
  /** The value as the cell's text. */
  text: string;
  /** The value with its type: its source in a JSON file, and otherwise as JSON would spell it. */
  json: string;
  /** The value is an array or an object. */
  nested: boolean;
}

export interface TableRow {
  /** Its line or its number, as the table's `unit` says. */
  line: number;
  /** In the order of the table's names. A CSV row may end early. */
  fields: string[];
  /** The positions of the fields that were arrays or objects, and are now JSON text. */
  nested?: readonly number[] | undefined;
  /** Of a sheet's row: the positions of the formulas that have no saved value. Their fields are empty. */
  unsaved?: readonly number[];
  /** Of a row that was an object: its own keys and values, in its own order. */
  members?: readonly RowMember[];
  /** Of a CSV row, if asked for: its fields with their leading spaces and the file's own line breaks. */
  verbatim?: readonly string[] | undefined;
}

/** What the parser of each format returns: every column, as text. */
export interface TableContent {
  names: string[];
  headerLine?: number | undefined;
  delimiter?: string;
  rows: TableRow[];
}

export interface Table extends TableContent {
  /** Names the source in messages. */
  label: string;
  unit: PlaceUnit;
}

/** A column's position, or undefined. A name that the table has twice is refused. */
export function findColumn(table: Table, name: string): number | undefined {
  const wanted = normalName(name);
  const isWanted = (candidate: string): boolean => normalName(candidate) === wanted;
  const position = table.names.findIndex(isWanted);
  if (position === table.names.findLastIndex(isWanted)) return position < 0 ? undefined : position;
  const row = table.rows.find(({ members = [] }) => members.filter(({ key }) => isWanted(key)).length > 1);
  const message = `The column ${quote(name)} appears more than once. Rename or remove one.`;
  throw new FileFault(message, row?.line ?? table.headerLine);
}

/** The positions of columns that must all be there. A column's `flag` is the option that names another instead. */
export function requireColumns(table: Table, columns: readonly { name: string; flag?: string }[]): number[] {
  const wanted = columns.map(({ name }) => name);
  return columns.map((column) => {
    const position = findColumn(table, column.name);
    if (position !== undefined) return position;
    const found = table.names.filter((name) => name !== "");
    const unclaimed = found.filter((name) => !hasColumn(wanted, name));
    throw noSuchColumn(column, found, unclaimed, table.headerLine);
  });
}

/**
 * Refuses a row that lacks the column's key but has a similar one, which would otherwise read as an empty cell.
 * A key that the first complete row has too is another column, not a misspelling.
 */
export function checkKeySpelling(table: Table, position: number): void {
  const name = nameAt(table, position);
  const keysOf = (row?: TableRow): string[] => row?.members?.map(({ key }) => key) ?? [];
  const knownKeys = new Set(keysOf(table.rows.find((row) => row.fields[position])));
  for (const row of table.rows) {
    if (row.fields[position] || hasColumn(keysOf(row), name)) continue;
    const otherKeys = keysOf(row).filter((key) => !knownKeys.has(key));
    const near = nearest(name, otherKeys);
    if (near === undefined) continue;
    const message = `This row has ${quote(near)} but no ${quote(name)}. Rename the key, or add ${quote(name)}.`;
    throw new FileFault(message, row.line);
  }
}

export function nameAt(table: Table, position: number): string {
  return table.names[position] ?? "";
}

/** Removes terminal colour codes and NUL padding, and turns no-break spaces into spaces. */
export function visibleText(text: string): string {
  return stripVTControlCharacters(text)
    .replaceAll("\0", "")
    .replace(/[\u00a0\u202f]/g, " ");
}

/** `visibleText`, trimmed, with one spelling of line breaks and accents. */
export function cleanText(text: string): string {
  return visibleText(text).replace(/\r\n?/g, "\n").normalize("NFC").trim();
}

/** A row that ends before the cell is refused: it may be the second line of a field that lacks its quotes. */
export function rawCell(table: Table, { line, fields, unsaved }: TableRow, position: number): string {
  if (unsaved?.includes(position)) {
    const fix = "Open the file in a spreadsheet, recalculate and save it, or write values in place of the formulas.";
    throw new FileFault(`${quote(nameAt(table, position))} holds a formula that was never worked out. ${fix}`, line);
  }
  const cell = fields[position];
  if (cell !== undefined) return cell;
  const fix = "Complete or remove it, or put double quotes around a field that holds a line break.";
  throw new FileFault(`This row has only ${fields.length} of the header's ${table.names.length} fields. ${fix}`, line);
}

/** A trimmed cell that must hold a value. */
export function filledCell(table: Table, row: TableRow, position: number, mayBeNumber = false): string {
  const cell = cleanText(rawCell(table, row, position));
  const name = nameAt(table, position);
  if (cell === "") throw new FileFault(`${quote(name)} is empty in this row. Fill it in, or remove the row.`, row.line);
  checkCell(cell, { name, mayBeNumber }, table.delimiter ?? "", row.line);
  return cell;
}

/** The table's names, with a number after each one that repeats, so that no cell is lost as an object's key. */
export function distinctNames(table: Pick<Table, "names">): string[] {
  const taken = new Set<string>();
  return table.names.map((name) => {
    let distinct = name;
    for (let copy = 2; taken.has(distinct); copy++) distinct = `${name} (${copy})`.trim();
    taken.add(distinct);
    return distinct;
  });
}
