import { messageOf } from "../core/errors.js";
import { quote } from "../core/suggest.js";
import { FileFault } from "./bad-file.js";
import { alignRows, type KeyedRow } from "./keyed-rows.js";
import type { Table } from "./table.js";

/** A table of JavaScript objects: rows from code, or from a Parquet file. */
export function objectTable(objects: readonly unknown[]): Pick<Table, "names" | "rows"> {
  return alignRows(Array.from(objects, (object, index) => keyedRow(object, index + 1)));
}

function keyedRow(object: unknown, line: number): KeyedRow {
  if (typeof object !== "object" || object === null || Array.isArray(object)) {
    throw new FileFault("This is not a row. Give each row as an object, with the columns as its keys.", line);
  }
  const cells = Object.entries(object).map(([key, value]: [string, unknown]) => {
    try {
      return { key, ...cellOf(value) };
    } catch (cause) {
      const reason = messageOf(cause).split("\n")[0];
      throw new FileFault(`${quote(key)} cannot be written as text (${reason}). Give plain data.`, line, { cause });
    }
  });
  return { line, cells };
}

function cellOf(value: unknown): { text: string; nested: boolean } {
  if (value === null || value === undefined || Number.isNaN(value)) return { text: "", nested: false };
  if (value instanceof Date) return { text: value.toISOString(), nested: false };
  if (value instanceof Uint8Array) return { text: new TextDecoder().decode(value), nested: false };
  if (typeof value === "function") throw new Error("it is a function");
  if (typeof value !== "object") return { text: String(value), nested: false };
  return { text: JSON.stringify(value, withoutBigInts), nested: true };
}

/** Parquet's 64-bit integers arrive as BigInts, which JSON lacks. */
function withoutBigInts(_key: string, value: unknown): unknown {
  if (typeof value !== "bigint") return value;
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}
