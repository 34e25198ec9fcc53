import { mkdir, rm } from "node:fs/promises";
import { join, parse } from "node:path";
import { writeAtomically } from "../storage/write-atomically.js";
import { ThinkfoldError } from "../support/errors.js";
import { isDiskFull } from "../support/file-errors.js";
import type { DrawnChart } from "./charts/draw-charts.js";
import { type CsvRow, toCsv } from "./csv.js";
import { chartFiles } from "./downloads/chart-files.js";
import type { Html } from "./html.js";

/** The page goes to `file`, and its charts and numbers into a folder beside it: `report.html` gives `report-charts/`. */
export async function saveReport(
  file: string,
  page: Html,
  charts: readonly DrawnChart[],
  rows?: readonly CsvRow[],
): Promise<{ files: string[] }> {
  const { dir, name } = parse(file);
  const folder = join(dir, `${name}-charts`);
  const files = [file];
  const save = async (fileName: string, text: string): Promise<void> => {
    await writeAtomically(join(folder, fileName), text);
    files.push(join(folder, fileName));
  };
  try {
    await mkdir(folder, { recursive: true });
    for (const chart of charts) {
      if (chart.panels.length > 0) {
        for (const [type, text] of Object.entries(chartFiles(chart))) await save(`${chart.name}.${type}`, text);
      } else {
        // A chart left by an earlier run could be mistaken for this run's. Other files in the folder are the user's.
        for (const type of ["svg", "csv"]) await rm(join(folder, `${chart.name}.${type}`), { force: true });
      }
    }
    if (rows) await save("rows.csv", toCsv(rows));
    await writeAtomically(file, page.markup);
  } catch (error) {
    throw asWriteError(error, file);
  }
  return { files };
}

function asWriteError(cause: unknown, file: string): unknown {
  if (!(cause instanceof Error && "syscall" in cause && "code" in cause)) return cause;
  if (isDiskFull(cause)) {
    return new ThinkfoldError("disk-full", `The disk that holds ${file} is full. Free some space.`, { cause });
  }
  const message = `Cannot write the report to ${file} (${cause.code}). Choose a file in a folder that you can write to.`;
  return new ThinkfoldError("file-system", message, { cause });
}
