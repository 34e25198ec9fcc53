import { quote } from "../support/suggest.js";
import { FileFault } from "./bad-file.js";
import { countPresent, type HeaderHints, listNames } from "./columns.js";
import { compact, type JsonValue, jsonValues } from "./json-values.js";
import { alignRows, type KeyedRow } from "./keyed-rows.js";
import { latexString } from "./latex-string.js";
import type { RowMember, TableContent } from "./table.js";

/** The rows of JSON Lines, of an array of objects, or of an object that wraps such an array. */
export function jsonTable(text: string, hints: HeaderHints): TableContent {
  const rows = rowValues(jsonValues(text), hints)
    .filter((value) => !isEmptyRow(value))
    .map(keyedRow);
  return { ...alignRows(rows), headerLine: rows[0]?.line };
}

function rowValues(values: readonly JsonValue[], hints: HeaderHints): readonly JsonValue[] {
  const [only] = values;
  if (values.length === 1 && only?.kind === "object" && !isRow(only, hints)) return unwrap(only, hints);
  return values.flatMap((value) => (value.kind === "array" ? value.children : value));
}

function unwrap(wrapper: JsonValue, hints: HeaderHints): readonly JsonValue[] {
  const arrays = wrapper.children.filter((child) => child.kind === "array");
  const tables = arrays.filter((array) => array.children.some((row) => isRow(row, hints)));
  if (tables.length > 1) {
    const keys = listNames(tables.map((table) => table.key));
    throw new FileFault(`More than one array holds rows: ${keys}. Keep one in each file.`, tables[1]?.line);
  }
  if (tables[0]) return tables[0].children;
  // No rows fit, so pick what the error should describe: the object itself, or the array that it seems to wrap.
  if (countPresent(hints.likely, keysOf(wrapper)) > 0) return [wrapper];
  const likely = arrays.find((array) => array.children[0]?.kind === "object" || array.children.length === 0);
  return likely?.children ?? [wrapper];
}

function keyedRow(value: JsonValue): KeyedRow {
  const { line } = value;
  if (value.kind !== "object") {
    const fix = "Write each row as an object, with the columns as its keys.";
    throw new FileFault(`${quote(value.source)} is not a row. ${fix}`, line);
  }
  const cells = isViewerRow(value) ? viewerCells(value) : value.children;
  return { line, members: cells.map((cell) => memberOf(cell, line)) };
}

function memberOf(cell: JsonValue, line: number): RowMember {
  const { key, kind, source: json } = cell;
  if (kind === "string") return { key, json, nested: false, text: latexString(json, line) };
  if (kind === "literal") return { key, json, nested: false, text: isEmpty(cell) ? "" : json };
  return { key, json, nested: true, text: compact(json, (string) => latexString(string, line)) };
}

/** Hugging Face's dataset viewer wraps each row in an object of its own. */
function isViewerRow({ children }: JsonValue): boolean {
  return children.some(({ key }) => key === "row_idx") && children.some(({ key }) => key === "row");
}

function viewerCells({ children, line }: JsonValue): readonly JsonValue[] {
  const member = (key: string): JsonValue | undefined => children.find((child) => child.key === key);
  if (member("truncated_cells")?.source.includes('"')) {
    throw new FileFault("The dataset viewer cut this row short. Download the dataset's own file instead.", line);
  }
  return jsonValues(member("row")?.source ?? "")[0]?.children ?? [];
}

function keysOf(object: JsonValue): string[] {
  return object.children.map((child) => child.key);
}

function isRow(value: JsonValue, { isHeader }: HeaderHints): boolean {
  return value.kind === "object" && (isHeader(keysOf(value)) || isViewerRow(value));
}

function isEmpty({ source }: JsonValue): boolean {
  return source === "null" || source === "NaN" || source === '""';
}

function isEmptyRow(value: JsonValue): boolean {
  return value.kind === "object" ? value.children.every(isEmpty) : isEmpty(value);
}
