import { oneLine } from "../../core/errors.js";
import { badFile, FileFault } from "../../tables/bad-file.js";
import { distinctNames, type Table } from "../../tables/table.js";
import { type Layout, layoutReading } from "../benchmarks/layout.js";
import type { Dataset, Question } from "../dataset.js";
import type { DatasetOptions } from "../options.js";
import { formatWarnings } from "./format-warnings.js";
import { withFormats } from "./formats.js";
import { IdBook } from "./ids.js";
import { letterReader } from "./option-golds.js";
import { ownReading } from "./own-reading.js";
import type { Reading } from "./reading.js";
import { type Wording, wordingFor } from "./wording.js";

/** The questions of one table, read in a benchmark's layout or else as a user's own. */
export function buildDataset(
  name: string,
  table: Table,
  layout: Layout | undefined,
  options: DatasetOptions,
  ids = new IdBook(),
): Dataset {
  try {
    if (table.rows.length === 0) throw new FileFault("There are no rows. Add a header and at least one question.");
    const reading = layout ? layoutReading(table, layout, options) : ownReading(table, options);
    const wording = wordingFor(table, reading, options.template);
    const questions = questionsOf(table, reading, wording, options, ids);
    const misfits = reading.gold && !layout ? formatWarnings(questions, options) : [];
    const warnings = [...reading.warnings, ...wording.warnings, ...misfits].map((warning) =>
      oneLine(`${name}: ${warning}`),
    );
    return { name, questions, columnNames: distinctNames(table), scorer: reading.scorer, warnings };
  } catch (error) {
    throw error instanceof FileFault ? badFile(table.label, error, table.unit) : error;
  }
}

function questionsOf(
  table: Table,
  reading: Reading,
  wording: Wording,
  settings: DatasetOptions,
  ids: IdBook,
): (Question & { format: NonNullable<Question["format"]> })[] {
  const columnNames = distinctNames(table);
  const posed = table.rows.map((row) => {
    const parts = reading.parts(row);
    return { row, line: row.line, question: wording.write(row, parts), options: parts.options, code: parts.code };
  });
  const answered = withFormats(posed, settings, reading.format).map((one) => ({
    ...one,
    answer: reading.gold?.(one.row, one.format) ?? "",
    // Under labels or another answer type, a gold answer stays as it was written.
    options: reading.gold && one.format.options ? (one.options ?? []) : [],
  }));
  const letterOf = letterReader(answered.filter(({ options }) => options.length > 0));

  return answered.map((one) => {
    const { row, question, format, code } = one;
    const ownId = row.fields[reading.idColumn ?? -1]?.trim() ?? "";
    return {
      id: ids.take(ownId, question, row.line, table.unit),
      question,
      format,
      ...(code && { code }),
      answer: one.options.length > 0 ? letterOf(one) : one.answer,
      columns: Object.fromEntries(columnNames.map((name, position) => [name, row.fields[position] ?? ""])),
    };
  });
}
