import { FileFault } from "../../tables/bad-file.js";
import { hasColumn } from "../../tables/columns.js";
import type { Table } from "../../tables/table.js";
import type { DatasetOptions } from "../options.js";
import { type BenchmarkLayout, cellsOf } from "./layout.js";
import { LAYOUTS } from "./layouts.js";

/** The benchmark layout that a table is in, unless the options point at other columns than the layout's. */
export function recogniseLayout(table: Table, name: string, options: DatasetOptions): BenchmarkLayout | undefined {
  const { questionColumn, answerColumn, withoutAnswers } = options;
  return LAYOUTS.find((layout) => {
    if (questionColumn !== undefined && !hasColumn([layout.columns[0]], questionColumn)) return false;
    if (answerColumn !== undefined && !hasColumn([layout.answerColumn], answerColumn)) return false;
    // Without its answers, a layout is known only by a test of its own.
    const needed = withoutAnswers && layout.confirms ? layout.columns : [...layout.columns, layout.answerColumn];
    return needed.every((column) => hasColumn(table.names, column)) && isConfirmed(table, name, layout);
  });
}

function isConfirmed(table: Table, name: string, { confirms }: BenchmarkLayout): boolean {
  const cells = cellsOf(table);
  try {
    return confirms === undefined || table.rows.every((row) => confirms(cells(row), name));
  } catch (error) {
    // A broken row is reported, with its place, when the table is read as the user's own.
    if (error instanceof FileFault) return false;
    throw error;
  }
}
