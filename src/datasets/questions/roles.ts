/** Finds which column holds the questions, the gold answers and the ids. */

import { quote } from "../../support/suggest.js";
import { FileFault } from "../../tables/bad-file.js";
import { hasColumn, normalName, noSuchColumn } from "../../tables/columns.js";
import {
  cleanText,
  filledCell,
  findColumn,
  nameAt,
  rawCell,
  requireColumns,
  type Table,
  type TableRow,
} from "../../tables/table.js";
import type { DatasetOptions } from "../options.js";

export interface ColumnRole {
  noun: string;
  flag: string;
  /** Groups of names, by priority. A later group counts only when the table has none of an earlier one. */
  defaultNames: readonly (readonly string[])[];
}

export const QUESTION: ColumnRole = {
  noun: "question",
  flag: "--question-column",
  defaultNames: [
    ["question", "prompt", "problem", "input", "query", "instruction"],
    ["questions", "prompts", "problems", "inputs", "question text", "problem statement", "user input"],
    ["text", "sentence", "task", "q"],
  ],
};

export const ANSWER: ColumnRole = {
  noun: "answer",
  flag: "--answer-column",
  defaultNames: [
    // Beside one of the others, `answer` may well hold what a model said, so it does not outrank them.
    [
      ...["answer", "gold", "target", "expected", "gold answer", "correct answer", "expected answer"],
      ...["expected output", "ground truth", "reference answer", "final answer", "answer key", "answerkey"],
    ],
    ["answers", "answers.text", "targets", "label", "gold label", "ideal"],
    ["solution", "reference", "correct", "output"],
  ],
};

export const ID: ColumnRole = {
  noun: "id",
  flag: "--id-column",
  defaultNames: [["id"], ["_id"], ["question id", "unique id", "task id", "qid", "uid", "uuid"]],
};

export function namesRole(names: readonly string[], role: ColumnRole, given: string | undefined): boolean {
  return (given === undefined ? role.defaultNames.flat() : [given]).some((name) => hasColumn(names, name));
}

/** The role's column, if the table has one. `taken` holds the columns that options gave to other roles. */
export function findRole(
  table: Table,
  role: ColumnRole,
  given: string | undefined,
  taken: readonly (number | undefined)[] = [],
): number | undefined {
  if (given !== undefined) return requireColumns(table, [{ name: given, flag: role.flag }])[0];
  for (const group of role.defaultNames) {
    const found = group.flatMap((name) => findColumn(table, name) ?? []).filter((column) => !taken.includes(column));
    const [first] = found;
    if (first === undefined) continue;
    if (found.every((other) => table.rows.every(({ fields }) => fields[other] === fields[first]))) return first;
    const names = found.map((column) => quote(nameAt(table, column))).join(" and ");
    const orJoin = role === QUESTION ? ", or join them with --template" : "";
    const fix = `Name one with ${role.flag}${orJoin}.`;
    throw new FileFault(`${names} could each be the ${role.noun} column. ${fix}`, table.headerLine);
  }
  return undefined;
}

/** Only a request may leave its gold answer out. */
export function goldCell(
  table: Table,
  row: TableRow,
  position: number,
  { asRequests }: DatasetOptions,
  mayBeNumber = false,
): string {
  if (asRequests && cleanText(rawCell(table, row, position)) === "") return "";
  return filledCell(table, row, position, mayBeNumber);
}

export function missingRole(table: Table, role: ColumnRole): FileFault {
  const known = new Set([QUESTION, ANSWER, ID].flatMap(({ defaultNames }) => defaultNames.flat()).map(normalName));
  const unclaimed = table.names.filter((name) => !known.has(normalName(name)));
  return noSuchColumn({ name: role.noun, flag: role.flag }, table.names, unclaimed, table.headerLine);
}
