import { stripVTControlCharacters } from "node:util";
import { quote } from "../support/suggest.js";
import { FileFault, type PlaceUnit } from "./bad-file.js";
import { normalName, positionsOf } from "./columns.js";
import { shortRow } from "./csv-rows.js";
import type { KeyedCell } from "./keyed-rows.js";
import { checkCell } from "./spreadsheet-checks.js";

export interface TableRow {
  /** Its line or its number, as the table's `unit` says. */
  line: number;
  /** In the order of the table's names. A delimited row may end early. */
  fields: string[];
  /** The positions of the fields that were arrays or objects, and are now JSON text. */
  nested?: readonly number[];
  /** Of a row that was an object: its own keys and values, in its own order. */
  members?: readonly KeyedCell[];
  /** Of a delimited row: its fields with the spaces before them and the file's own line breaks. */
  verbatim?: readonly string[];
}

/** Every column of a source, as text. */
export interface Table {
  /** Names the source in messages. */
  label: string;
  unit: PlaceUnit;
  names: string[];
  headerLine?: number | undefined;
  delimiter?: string;
  rows: TableRow[];
}

/** Where a column is, or undefined. A name that the table has twice is refused. */
export function findColumn(table: Table, name: string): number | undefined {
  const [position = -1] = positionsOf([{ name }], table.names, table.headerLine);
  return position < 0 ? undefined : position;
}

export function hasColumn(names: readonly string[], name: string): boolean {
  const wanted = normalName(name);
  return names.some((candidate) => normalName(candidate) === wanted);
}

export function nameAt(table: Table, position: number): string {
  return table.names[position] ?? "";
}

/** One spelling of line breaks, spaces and accents, and none of the marks that a terminal or an export leaves. */
export function cleanText(text: string): string {
  const visible = stripVTControlCharacters(text).replaceAll("\0", "");
  return visible
    .replace(/\r\n?/g, "\n")
    .replace(/[\u00a0\u202f]/g, " ")
    .normalize("NFC")
    .trim();
}

export function rawCell(table: Table, row: TableRow, position: number): string {
  const cell = row.fields[position];
  if (cell === undefined) throw shortRow(row, table.names.length);
  return cell;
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
