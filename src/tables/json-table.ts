import { FileFault } from "./bad-file.js";
import type { HeaderTest, TableColumn } from "./columns.js";
import { cellText, keysOf, rowObjects, stringText } from "./json-rows.js";
import { type JsonValue, jsonValues, stringContent } from "./json-values.js";
import { alignRows, type KeyedRow } from "./keyed-rows.js";
import type { Table } from "./table.js";

/** A string, or else white space, a comment or a trailing comma. */
const STRING_OR_LAYOUT = /("[^"\\]*(?:\\.[^"\\]*)*")|\s+|\/\/[^\n]*|,(?=\s*(?:\/\/[^\n]*\n\s*)*[\]}])/g;

export function jsonTable(
  text: string,
  likely: readonly TableColumn[],
  isHeader: HeaderTest,
): Pick<Table, "names" | "rows" | "headerLine"> {
  const objects = rowObjects(text, likely, (names) => isHeader(names) || isViewerRow(names));
  return { ...alignRows(objects.map(keyedRow)), headerLine: objects[0]?.line };
}

/** Hugging Face's dataset viewer wraps each row in an object of its own. */
function isViewerRow(names: readonly string[]): boolean {
  return names.includes("row_idx") && names.includes("row");
}

function viewerCells({ children, line }: JsonValue): readonly JsonValue[] {
  const member = (key: string): JsonValue | undefined => children.find((child) => child.key === key);
  if (member("truncated_cells")?.source.includes('"')) {
    throw new FileFault("The dataset viewer cut this row short. Download the dataset's own file instead.", line);
  }
  return jsonValues(member("row")?.source ?? "")[0]?.children ?? [];
}

function keyedRow(object: JsonValue): KeyedRow {
  const members = isViewerRow(keysOf(object)) ? viewerCells(object) : object.children;
  const cells = members.map((cell) => {
    const nested = cell.kind === "array" || cell.kind === "object";
    const text = nested ? compact(cell.source, stringText) : cellText(cell, { name: cell.key });
    return { key: cell.key, nested, text, json: cell.source };
  });
  return { line: object.line, cells };
}

/** One spelling however the file was indented or escaped. Parsing it instead would round long numbers. */
export function compact(source: string, contentOf = stringContent): string {
  return source.replace(STRING_OR_LAYOUT, (_, string?: string) => (string ? JSON.stringify(contentOf(string)) : ""));
}
