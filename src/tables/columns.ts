import { nearest, quote } from "../support/suggest.js";
import { FileFault } from "./bad-file.js";

/** A column that the caller needs. The file's other columns are ignored. */
export interface TableColumn {
  /** Its name in the file. Letter case, padding and the choice of space, `_` or `-` do not matter. */
  name: string;
  /** The option that names another column instead, for error messages. */
  flag?: string;
  /** Read it as "" where the file or a row lacks it. By default that is refused. */
  optional?: boolean;
  /** Read an empty, null or left-out value as "". By default it is refused. */
  allowEmpty?: boolean;
  /** Read a JSON array or object as its source text. By default it is refused. */
  allowNested?: boolean;
  /** Refuse `3,5` in a file of semicolons, where it may mean 3.5. By default it is text. */
  mayBeNumber?: boolean;
}

/** A row as a format's reader gives it: one value for each wanted column, in their order. */
export interface RawRow {
  line: number;
  values: string[];
  /** Which of them were JSON arrays or objects. */
  nested?: boolean[];
}

const MAX_NAMES_LISTED = 12;

export function normalName(name: string): string {
  return name
    .replace(/\p{Cf}/gu, "")
    .normalize("NFKC")
    .trim()
    .toLowerCase()
    .replace(/[\s_-]+/g, " ");
}

export function countPresent(columns: readonly TableColumn[], names: readonly string[]): number {
  const present = new Set(names.map(normalName));
  return columns.filter((column) => present.has(normalName(column.name))).length;
}

/** Whether these names are those of the table's columns, and not a title's or a wrapper's. */
export type HeaderTest = (names: readonly string[]) => boolean;

export function namesAll(columns: readonly TableColumn[]): HeaderTest {
  const needed = columns.filter(({ optional }) => !optional);
  return (names) => countPresent(needed, names) === needed.length;
}

/** Where each column is among `names`; -1 for one that is not there. */
export function positionsOf(columns: readonly TableColumn[], names: readonly string[], line?: number): number[] {
  const normal = names.map(normalName);
  return columns.map((column) => {
    const name = normalName(column.name);
    const position = normal.indexOf(name);
    if (position !== normal.lastIndexOf(name) && !column.optional) {
      throw new FileFault(`The column ${quote(column.name)} appears more than once. Rename or remove one.`, line);
    }
    return position;
  });
}

/** Refuses a header that lacks one of the columns. */
export function checkPresent(columns: readonly TableColumn[], names: readonly string[], line?: number): void {
  const missing = columns.find((column) => !column.optional && countPresent([column], names) === 0);
  if (!missing) return;
  const shown = names.map((name) => name.trim()).filter((name) => name !== "");
  const unclaimed = shown.filter((name) => countPresent(columns, [name]) === 0);
  throw noSuchColumn(missing, shown, unclaimed, line);
}

/** One of `unclaimed` may be its name, misspelt. Failing that, all that was `found` is listed. */
export function noSuchColumn(
  { name, flag }: TableColumn,
  found: readonly string[],
  unclaimed: readonly string[],
  line?: number,
): FileFault {
  const near = nearest(name, unclaimed);
  const hint = near === undefined ? `Found: ${listNames(found)}.` : `Did you mean ${quote(near)}?`;
  const fix = flag === undefined ? "Rename the column." : `Rename the column, or name it with ${flag}.`;
  return new FileFault(`There is no column ${quote(name)}. ${hint} ${fix}`, line);
}

export function listNames(names: readonly string[]): string {
  const listed = names.slice(0, MAX_NAMES_LISTED).map(quote).join(", ");
  const more = names.length - MAX_NAMES_LISTED;
  return more > 0 ? `${listed} and ${more} more` : listed || "none";
}
