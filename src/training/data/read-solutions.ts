/** Reads a file of worked solutions, with or without labels. */
import { basename } from "node:path";
import type { Gold } from "../../datasets/golds/gold.js";
import { readGolds } from "../../datasets/golds/read-golds.js";
import type { DatasetOptions } from "../../datasets/options.js";
import { InputError } from "../../support/errors.js";
import { printable } from "../../support/printable.js";
import { badFile, FileFault } from "../../tables/bad-file.js";
import { hasColumn } from "../../tables/columns.js";
import { readTable } from "../../tables/read-table.js";
import { checkCell } from "../../tables/spreadsheet-checks.js";
import { cleanText, findColumn, rawCell, type Table, type TableRow } from "../../tables/table.js";
import { isAnswerCorrect } from "../labelling/known.js";
import { type SolutionRecord, solutionId } from "./solution.js";
import {
  GOLD_COLUMNS,
  ownLayout,
  prm800kLayout,
  QUESTION_COLUMNS,
  type SolutionFields,
  shepherdLayout,
  type TableValue,
  TEXT_COLUMNS,
} from "./solution-layouts.js";

export interface SolutionFile {
  name: string;
  rows: SolutionRecord[];
  warnings: string[];
}

export type SolutionReadOptions = Pick<DatasetOptions, "encoding" | "goldLists">;

const DELIMITER = "\n\n";
const hasAny = (names: readonly string[], wanted: readonly string[]): boolean =>
  wanted.some((name) => hasColumn(names, name));

function layoutOf({ names, rows: [first] }: Table): ((cell: TableValue) => SolutionFields) | undefined {
  const has = (...wanted: string[]): boolean => hasAny(names, wanted);
  if (has("input") && has("label") && first?.fields.some((field) => field.includes("ки"))) return shepherdLayout;
  if (has("question") && has("label") && has("labeler")) return prm800kLayout;
  // Benchmarks such as MATH keep their reference in "solution", beside "answer": those are plain questions.
  const isMarked = has("label", "first_error", "correct", "final_answer_correct");
  const holdsWork = has("steps", "response", "completion") || (has("solution") && (isMarked || !has("answer")));
  return has(...QUESTION_COLUMNS) && holdsWork ? ownLayout : undefined;
}

function solutionFrom(fields: SolutionFields): SolutionRecord | undefined {
  const { question, steps, delimiter = DELIMITER, label, gold, correct } = fields;
  if (question.trim() === "") throw new FileFault("The question is empty in this row. Fill it in, or remove the row.");
  const texts = steps.map(cleanText);
  const kept = texts.filter((text) => text !== "");
  if (kept.length === 0) return undefined;
  if (label !== undefined && texts[label] === "")
    throw new FileFault("The step that the label names is empty. Mend it.");
  const firstError = label === undefined || label < 0 ? label : texts.slice(0, label).filter(Boolean).length;
  const asked = cleanText(question);
  return { id: solutionId(asked, kept), question: asked, steps: kept, delimiter, gold, correct, label: firstError };
}

function readRow(
  table: Table,
  row: TableRow,
  layout: (cell: TableValue) => SolutionFields,
): SolutionRecord | undefined {
  const textIn = (name: string): string => {
    const position = findColumn(table, name);
    const text = position === undefined ? "" : rawCell(table, row, position).trim();
    checkCell(text, { name, mayBeNumber: GOLD_COLUMNS.includes(name) }, table.delimiter ?? "", row.line);
    return text;
  };
  const cell: TableValue = (...names) => names.map(textIn).find((text) => text !== "");
  try {
    return solutionFrom(layout(cell));
  } catch (error) {
    throw error instanceof FileFault ? badFile(table.label, new FileFault(error.message, row.line), table.unit) : error;
  }
}

/** Parses the gold answers, and grades each solution that the file does not. */
function marked(
  table: Table,
  read: readonly [TableRow, SolutionRecord][],
  { goldLists }: SolutionReadOptions,
): Omit<SolutionFile, "name"> {
  const name = GOLD_COLUMNS.find((column) => hasColumn(table.names, column)) ?? "answer";
  const position = findColumn(table, name) ?? -1;
  const cells = read.map(([{ line, nested }, { gold = "", question }]) => ({
    ...{ text: gold, line, question },
    nested: nested?.includes(position),
  }));
  try {
    const { golds, warnings } = readGolds(cells, { name, goldLists });
    const rows = read.map(([, solution], index): SolutionRecord => {
      if (solution.gold === undefined) return solution;
      const { answer: gold, golds: all } = golds[index] as Gold;
      const known = { ...solution, gold, ...(all && { golds: all }) };
      return { ...known, correct: isAnswerCorrect(known) };
    });
    return { rows, warnings: warnings.map((warning) => `${table.label}: ${warning}`) };
  } catch (error) {
    throw error instanceof FileFault ? badFile(table.label, error, table.unit) : error;
  }
}

/** Undefined for a file that holds no solutions, such as one of plain questions. */
export async function readIfSolutions(
  path: string,
  reading: SolutionReadOptions = {},
): Promise<SolutionFile | undefined> {
  const named = [...QUESTION_COLUMNS, ...TEXT_COLUMNS, "input"];
  const table = await readTable(path, {
    encoding: reading.encoding,
    likely: named,
    isHeader: (names) => hasAny(names, named),
  });
  const layout = layoutOf(table);
  if (!layout) return undefined;
  const read = table.rows.flatMap((row): [TableRow, SolutionRecord][] => {
    const solution = readRow(table, row, layout);
    return solution ? [[row, solution]] : [];
  });
  const { rows, warnings } = marked(table, read, reading);
  if (rows.length === 0) throw badFile(path, new FileFault("No row has a step. Add at least one solution."));
  const blank = table.rows.length - rows.length;
  if (blank > 0) warnings.push(`${path} has no step in ${blank} of its rows; those are left out.`);
  // A blank label may have been meant as "no error".
  const unlabelled = rows.filter(({ label }) => label === undefined).length;
  if (unlabelled > 0 && unlabelled < rows.length) {
    warnings.push(`${path} has no label in ${unlabelled} of its rows. Write -1 for a solution with no error.`);
  }
  return { name: basename(path).replace(/(\.\w+)?(\.gz)?$/i, ""), rows, warnings };
}

export async function readSolutions(path: string, reading?: SolutionReadOptions): Promise<SolutionFile> {
  const file = await readIfSolutions(path, reading);
  if (file) return file;
  const fix = 'Give it the columns "problem" and "steps", and "label" for the first wrong step.';
  throw new InputError("bad-file", printable(`${path} holds no worked solutions. ${fix}`));
}
