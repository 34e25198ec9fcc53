import { nearest, quote } from "../support/suggest.js";
import { FileFault } from "./bad-file.js";
import {
  checkPresent,
  countPresent,
  type HeaderTest,
  listNames,
  namesAll,
  positionsOf,
  type RawRow,
  type TableColumn,
} from "./columns.js";
import { type JsonValue, jsonValues, stringContent } from "./json-values.js";

const ROW_SHAPE = "Write each row as an object, with the columns as its keys.";

/** With one backslash, these are valid JSON for a control character and the rest of the word, which nobody means. */
const UNDOUBLED_LATEX = /\\\\|\\(?=(?:boxed|begin|beta|binom|frac|tfrac|text|textbf|times|theta|right)(?![a-z]))/g;

/** The rows of JSON Lines, of an array of objects, or of an object that wraps such an array. */
export function jsonRows(text: string, columns: readonly TableColumn[]): RawRow[] {
  const isHeader = namesAll(columns);
  const objects = rowObjects(text, columns, isHeader);
  const [first] = objects;
  if (!first) return [];

  const complete = objects.find((object) => isRow(object, isHeader));
  const usualKeys = new Set(complete ? keysOf(complete) : objects.flatMap(keysOf));
  checkPresent(columns, [...usualKeys], first.line);

  return objects.map((object) => {
    const positions = positionsOf(columns, keysOf(object), object.line);
    const values = columns.map((column, index) => {
      const cell = object.children[positions[index] ?? -1];
      return cell ? cellText(cell, column) : leftOut(object, column, usualKeys);
    });
    const nested = positions.map((position) => ["array", "object"].includes(object.children[position]?.kind ?? ""));
    return { line: object.line, values, nested };
  });
}

export function rowObjects(text: string, columns: readonly TableColumn[], isHeader: HeaderTest): JsonValue[] {
  const objects = rowValues(jsonValues(text), columns, isHeader).filter((value) => !isEmptyRow(value));
  const stray = objects.find((value) => value.kind !== "object");
  if (stray) throw new FileFault(`${quote(stray.source)} is not a row. ${ROW_SHAPE}`, stray.line);
  return objects;
}

function rowValues(
  values: readonly JsonValue[],
  columns: readonly TableColumn[],
  isHeader: HeaderTest,
): readonly JsonValue[] {
  const [only] = values;
  if (values.length === 1 && only?.kind === "object" && !isRow(only, isHeader)) return unwrap(only, columns, isHeader);
  return values.flatMap((value) => (value.kind === "array" ? value.children : [value]));
}

function unwrap(wrapper: JsonValue, columns: readonly TableColumn[], isHeader: HeaderTest): readonly JsonValue[] {
  const arrays = wrapper.children.filter((child) => child.kind === "array");
  const tables = arrays.filter((array) => array.children.some((row) => isRow(row, isHeader)));
  if (tables.length > 1) {
    const keys = listNames(tables.map((table) => table.key));
    throw new FileFault(`More than one array holds rows: ${keys}. Keep one in each file.`, tables[1]?.line);
  }
  if (tables[0]) return tables[0].children;
  // No rows fit, so pick what the error should describe: the object itself, or the array that it seems to wrap.
  if (countPresent(columns, keysOf(wrapper)) > 0) return [wrapper];
  const likely = arrays.find((array) => array.children[0]?.kind === "object" || array.children.length === 0);
  return likely?.children ?? [wrapper];
}

/** The content of a JSON string, given with its quotes. */
export function stringText(source: string): string {
  return stringContent(source.replace(UNDOUBLED_LATEX, "\\\\"));
}

export function cellText(cell: JsonValue, column: TableColumn): string {
  if (cell.kind === "string") return stringText(cell.source);
  if (cell.kind === "literal") return isEmpty(cell) ? "" : cell.source;
  if (column.allowNested) return cell.source;
  throw new FileFault(`${quote(cell.key)} holds an ${cell.kind}. Give one string or number in each row.`, cell.line);
}

/** Many writers leave out a null. A key that only this row has, and that is close to the name, is a slip instead. */
function leftOut(object: JsonValue, column: TableColumn, usualKeys: ReadonlySet<string>): string {
  const unusualKeys = keysOf(object).filter((key) => !usualKeys.has(key));
  const near = nearest(column.name, unusualKeys);
  if (near === undefined || column.optional) return "";
  const name = quote(column.name);
  throw new FileFault(`This row has ${quote(near)} but no ${name}. Rename the key, or add ${name}.`, object.line);
}

export function keysOf(object: JsonValue): string[] {
  return object.children.map((child) => child.key);
}

function isRow(value: JsonValue, isHeader: HeaderTest): boolean {
  return value.kind === "object" && isHeader(keysOf(value));
}

function isEmpty({ source }: JsonValue): boolean {
  return source === "null" || source === "NaN" || source === '""';
}

function isEmptyRow(value: JsonValue): boolean {
  return value.kind === "object" ? value.children.every(isEmpty) : isEmpty(value);
}
