import { messageOf } from "../support/errors.js";
import { quote } from "../support/suggest.js";
import { FileFault } from "./bad-file.js";
import { alignRows, type KeyedRow } from "./keyed-rows.js";
import { bytesAsText, Decimal, Timestamp } from "./parquet-values.js";
import type { RowMember, TableContent } from "./table.js";

/** A table of JavaScript objects: rows from code, or from a Parquet file. */
export function objectTable(objects: readonly unknown[]): TableContent {
  return alignRows(Array.from(objects, (object, index) => keyedRow(object, index + 1)));
}

function keyedRow(object: unknown, line: number): KeyedRow {
  if (typeof object !== "object" || object === null || Array.isArray(object)) {
    throw new FileFault("This is not a row. Give each row as an object, with the columns as its keys.", line);
  }
  const members = Object.entries(object).map(([key, value]: [string, unknown]) => {
    try {
      return { key, ...objectCell(value) };
    } catch (cause) {
      const reason = messageOf(cause).split("\n")[0];
      throw new FileFault(`${quote(key)} cannot be written as text (${reason}). Give plain data.`, line, { cause });
    }
  });
  return { line, members };
}

export function objectCell(value: unknown): Omit<RowMember, "key"> {
  const string = (text: string): Omit<RowMember, "key"> => ({ text, json: JSON.stringify(text), nested: false });
  if (value === null || value === undefined || Number.isNaN(value)) return { text: "", json: "null", nested: false };
  if (value instanceof Timestamp) return string(value.toJSON());
  // new Date("2024-03-05") is midnight in UTC.
  if (value instanceof Date) return string(value.toISOString().replace("T00:00:00.000Z", ""));
  if (value instanceof Set) return objectCell([...value]);
  if (value instanceof Uint8Array) return string(bytesAsText(value));
  if (value instanceof Decimal) return { text: value.digits, json: value.digits, nested: false };
  if (typeof value === "function") throw new Error("it is a function");
  if (typeof value === "object") {
    const json = JSON.stringify(value, asJson);
    return { text: json, json, nested: true };
  }
  const isLiteral = typeof value === "boolean" || typeof value === "bigint" || Number.isFinite(value);
  return isLiteral ? { text: String(value), json: String(value), nested: false } : string(String(value));
}

/** JSON lacks bytes, and the BigInts that Parquet's 64-bit integers arrive as. */
function asJson(this: Record<string, unknown>, key: string, value: unknown): unknown {
  // `value` is what a Buffer's own toJSON made of it.
  const given = this[key];
  if (given instanceof Uint8Array) return bytesAsText(given);
  if (typeof value !== "bigint") return value;
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}
