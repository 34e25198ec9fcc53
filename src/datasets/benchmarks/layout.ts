import type { z } from "zod";
import type { AnswerType } from "../../answers/answer-type.js";
import { parseJson } from "../../support/json-value.js";
import { memoize } from "../../support/memoize.js";
import { quote } from "../../support/suggest.js";
import { FileFault } from "../../tables/bad-file.js";
import {
  cleanText,
  filledCell,
  findColumn,
  rawCell,
  requireColumns,
  type Table,
  type TableRow,
} from "../../tables/table.js";
import type { DatasetOptions } from "../options.js";
import type { Parts, QuestionReading } from "../questions/reading.js";
import { findRole, ID } from "../questions/roles.js";

/** One row's cells, by column name. */
export interface Cells {
  /** Trimmed, and refused when empty. */
  text(name: string): string;
  /** As written; empty when the table lacks the column. */
  raw(name: string): string;
  /** Refused when `read` gives undefined for the cell's text. */
  parsed<T>(name: string, read: (text: string) => T | undefined): T;
}

/** The way that a benchmark's files are laid out. */
export interface BenchmarkLayout {
  /** The columns that it needs, apart from the answer's. The question's comes first. */
  columns: readonly [string, ...string[]];
  answerColumn: string;
  /** Further columns that give the answer away, and so are kept out of templates. */
  solutionColumns?: readonly string[];
  /** Tells the benchmark from a user's file with the same columns. It must hold for every row. */
  confirms?(cells: Cells, datasetName: string): boolean;
  /** Default: a column with a usual name for ids. */
  idColumn?: string;
  contextColumn?: string;
  optionsColumn?: string;
  type: AnswerType;
  scorer: string;
  /** Default: the question's column as it is. */
  parts?(cells: Cells): Parts;
  /** Default: the answer's column as it is. */
  gold?(cells: Cells): string;
}

export function jsonAs<T>(schema: z.ZodType<T>): (text: string) => T | undefined {
  return (text) => schema.safeParse(parseJson(text)).data;
}

export function cellsOf(table: Table): (row: TableRow) => Cells {
  const positionOf = memoize((name: string) => findColumn(table, name));
  return (row) => {
    const raw = (name: string): string => {
      const position = positionOf(name);
      return position === undefined ? "" : rawCell(table, row, position);
    };
    return {
      raw,
      text: (name) => filledCell(table, row, positionOf(name) ?? -1),
      parsed: (name, read) => {
        const value = read(cleanText(raw(name)));
        if (value !== undefined) return value;
        const fix = "Correct the row, or get a fresh copy of the file.";
        throw new FileFault(`${quote(name)} is not in the form that this benchmark uses. ${fix}`, row.line);
      },
    };
  };
}

export function layoutReading(table: Table, layout: BenchmarkLayout, options: DatasetOptions): QuestionReading {
  const { columns, answerColumn, solutionColumns = [], parts, gold } = layout;
  const needed = (options.withoutAnswers ? columns : [...columns, answerColumn]).map((name) => ({ name }));
  requireColumns(table, needed);
  const cells = cellsOf(table);
  const ownId = layout.idColumn && options.idColumn === undefined ? findColumn(table, layout.idColumn) : undefined;
  return {
    parts: (row) => parts?.(cells(row)) ?? { stem: cells(row).text(columns[0]) },
    gold: options.withoutAnswers ? undefined : (row) => gold?.(cells(row)) ?? cells(row).text(answerColumn),
    providesQuestion: true,
    idColumn: ownId ?? findRole(table, ID, options.idColumn),
    contextName: layout.contextColumn,
    optionsName: layout.optionsColumn,
    hidden: [answerColumn, ...solutionColumns],
    format: { type: layout.type },
    scorer: layout.scorer,
    warnings: [],
  };
}
