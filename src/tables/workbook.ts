/** One sheet of an .xlsx workbook as a table. */
import { messageOf } from "../support/errors.js";
import { groupBy } from "../support/group-by.js";
import { quote } from "../support/suggest.js";
import { FileFault } from "./bad-file.js";
import { countPresent, type HeaderHints, listNames, normalName } from "./columns.js";
import { objectCell } from "./object-table.js";
import { readParts, type SheetMarks } from "./sheet-marks.js";
import { checkLastRow } from "./spreadsheet-checks.js";
import type { TableContent, TableRow } from "./table.js";
import { checkedParts } from "./workbook-size.js";

type Cell = string | number | boolean | null;

interface SheetRow {
  line: number;
  cells: Cell[];
  /** The columns of its formulas that have no saved value. */
  unsaved: number[];
  /** The merged ranges that start in it. */
  merged: SheetMarks["merged"];
}

interface Sheet {
  name: string;
  /** Those that hold something, from the header on. */
  rows: SheetRow[];
  hasHeader: boolean;
  /** It names a wanted column, if not all of them. */
  isLikely: boolean;
}

const MAX_ROWS_SEARCHED = 30;
const DAY_ZERO = { usual: Date.UTC(1899, 11, 30), mac: Date.UTC(1904, 0, 1) };
/** A time or a duration is stored as the days since day zero, and no real date is this early. */
const MAX_DURATION_SECONDS = 60 * 86_400;

export const isZip = (bytes: Buffer): boolean => bytes.toString("latin1", 0, 4) === "PK\x03\x04";
/** The container of .xls files, and of any workbook with a password. */
export const isCompoundFile = (bytes: Buffer): boolean => bytes.toString("hex", 0, 8) === "d0cf11e0a1b11ae1";

/** The day from which the workbook counts, and the one from which the library did: it takes only "1" for true. */
interface DayZero {
  own: number;
  assumed: number;
}

function dayZeroOf(settings: string): DayZero {
  const flag = /\bdate1904\s*=\s*["'](1|true)["']/.exec(settings)?.[1];
  return { own: flag ? DAY_ZERO.mac : DAY_ZERO.usual, assumed: flag === "1" ? DAY_ZERO.mac : DAY_ZERO.usual };
}

/** As Parquet's are written. A workbook knows no time zone, and its fractions of a day miss the second slightly. */
function timeText(date: Date, { own, assumed }: DayZero): string {
  const seconds = Math.round((date.getTime() - assumed) / 1000);
  const written = new Date(own + 1000 * seconds).toISOString().slice(0, -".000Z".length);
  if (seconds < 0 || seconds > MAX_DURATION_SECONDS) return written.replace("T00:00:00", "");
  return String(Math.floor(seconds / 3600)).padStart(2, "0") + written.slice(-":mm:ss".length).replace(/:00$/, "");
}

function cellOf(value: unknown, dayZero: DayZero): Cell {
  if (value instanceof Date) return timeText(value, dayZero);
  // A spreadsheet shows 15 digits, so 0.1 + 0.2 is 0.3 there.
  return typeof value === "number" && !Number.isInteger(value) ? Number(value.toPrecision(15)) : (value as Cell);
}

const textsOf = ({ cells }: SheetRow): string[] => cells.map((cell) => String(cell ?? "").trim());

/** The rows that hold something. The library leaves out last rows and columns that have only unsaved formulas. */
function rowsOf(data: readonly Cell[][], marks: SheetMarks): SheetRow[] {
  const formulas = groupBy(marks.unsaved, ({ line }) => String(line));
  const ranges = groupBy(marks.merged, ({ line }) => String(line));
  const length = marks.unsaved.reduce((most, { line }) => Math.max(most, line), data.length);
  const rows = Array.from({ length }, (_, index): SheetRow => {
    const [line, cells = []] = [index + 1, data[index]];
    const unsaved = (formulas.get(String(line)) ?? []).map(({ column }) => column);
    for (const column of unsaved) if (column < cells.length) cells[column] = null;
    return { line, cells, unsaved, merged: ranges.get(String(line)) ?? [] };
  });
  return rows.filter((row) => row.unsaved.length > 0 || textsOf(row).some(Boolean));
}

/** A cell that is merged down over several rows is saved in the first alone, and belongs to them all. */
function fillMerged(rows: readonly SheetRow[]): void {
  const above = new Map<number, { cell: Cell; lastLine: number }>();
  for (const { line, cells, merged } of rows) {
    for (const column of cells.keys()) {
      const range = above.get(column);
      if (range && line <= range.lastLine) cells[column] = range.cell;
    }
    for (const { column, lastLine } of merged) above.set(column, { cell: cells[column] ?? null, lastLine });
  }
}

/** What is above the first row that passes `isHeader` is a title. Failing that, the row most like a header is taken. */
function sheetOf(name: string, rows: readonly SheetRow[], { likely, isHeader }: HeaderHints): Sheet {
  const searched = rows.slice(0, MAX_ROWS_SEARCHED).map(textsOf);
  const found = searched.findIndex(isHeader);
  // A lone cell is more likely a title than a header.
  const likeness = searched.map((names) => 2 * countPresent(likely, names) + Number(names.filter(Boolean).length > 1));
  return {
    name,
    rows: rows.slice(found >= 0 ? found : likeness.indexOf(Math.max(...likeness))),
    hasHeader: found >= 0,
    isLikely: searched.some((names) => countPresent(likely, names) > 0),
  };
}

function chosenSheet(sheets: readonly Sheet[], wanted: string | undefined): Sheet | undefined {
  const listed = (some: readonly Sheet[]): string => listNames(some.map(({ name }) => name));
  if (wanted !== undefined) {
    const named =
      sheets.find(({ name }) => name === wanted) ?? sheets.find(({ name }) => normalName(name) === normalName(wanted));
    if (named) return named;
    throw new FileFault(`There is no sheet ${quote(wanted)}. Name one of ${listed(sheets)}.`);
  }
  const filled = sheets.filter(({ rows }) => rows.length > 0);
  const whole = filled.filter(({ hasHeader }) => hasHeader);
  const fitting = whole.length > 0 ? whole : filled.filter(({ isLikely }) => isLikely);
  if (fitting.length === 1 || filled.length <= 1) return fitting[0] ?? filled[0];
  const problem =
    fitting.length > 1
      ? `Several sheets could be meant: ${listed(fitting)}`
      : `No sheet has the columns: ${listed(filled)}`;
  throw new FileFault(`${problem}. Name one after the file, as in book.xlsx#${(fitting[0] ?? filled[0])?.name}.`);
}

function contentOf([header, ...body]: readonly SheetRow[]): TableContent {
  if (!header) return { names: [], rows: [] };
  fillMerged(body);
  const all = textsOf(header);
  const kept = [...all.keys()].filter(
    (column) => all[column] || body.some(({ cells }) => (cells[column] ?? null) !== null),
  );
  const names = kept.map((column) => all[column] as string);
  const rows = body
    .filter((row) => row.unsaved.length > 0 || textsOf(row).some((text, column) => text !== all[column]))
    .map(({ line, cells, unsaved }): TableRow => {
      const members = kept.map((column) => ({ key: all[column] as string, ...objectCell(cells[column] ?? null) }));
      const positions = unsaved.map((column) => kept.indexOf(column));
      return { line, fields: members.map(({ text }) => text), members, unsaved: positions };
    });
  const last = rows.at(-1);
  if (last) checkLastRow(last);
  return { names, headerLine: header.line, rows };
}

/** With no `sheet` named, the only one that has the wanted columns is read. */
export async function workbookTable(
  bytes: Buffer,
  sheet: string | undefined,
  hints: HeaderHints,
): Promise<TableContent> {
  const { default: readWorkbook } = await import("read-excel-file/universal");
  let sheets: Sheet[];
  try {
    const { settings, marks } = readParts(checkedParts(bytes));
    const dayZero = dayZeroOf(settings);
    const cellsOf = (values: readonly unknown[]): Cell[] => values.map((value) => cellOf(value, dayZero));
    const read = await readWorkbook(new Uint8Array(bytes).buffer, { trim: false });
    // A sheet that is a chart has no data.
    sheets = read.map(({ sheet: name, data = [] }, index) =>
      sheetOf(name, rowsOf(data.map(cellsOf), marks[index] as SheetMarks), hints),
    );
  } catch (cause) {
    if (cause instanceof FileFault) throw cause;
    const message = `The workbook is damaged or cut short (${messageOf(cause)}). Copy or save the file again.`;
    throw new FileFault(message, undefined, { cause });
  }
  return contentOf(chosenSheet(sheets, sheet)?.rows ?? []);
}
