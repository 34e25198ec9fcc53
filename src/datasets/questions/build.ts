import { oneLine } from "../../support/errors.js";
import { FileFault, inSource } from "../../tables/bad-file.js";
import { distinctNames, nameAt, type Table } from "../../tables/table.js";
import { type BenchmarkLayout, layoutReading } from "../benchmarks/layout.js";
import type { Dataset, Question } from "../dataset.js";
import { type Gold, goldOf, goldsOf } from "../golds/gold.js";
import { readGolds } from "../golds/read-golds.js";
import type { DatasetOptions } from "../options.js";
import { formatWarnings } from "./format-warnings.js";
import { withFormats } from "./formats.js";
import { IdRegistry } from "./ids.js";
import { letterReader } from "./option-golds.js";
import { ownReading } from "./own-reading.js";
import type { QuestionReading } from "./reading.js";
import { type Wording, wordingFor } from "./wording.js";

/** The questions of one table, read in a benchmark's layout or else as a user's own. */
export function buildDataset(
  name: string,
  table: Table,
  layout: BenchmarkLayout | undefined,
  options: DatasetOptions,
  ids = new IdRegistry(),
): Dataset {
  return inSource(table, () => {
    if (table.rows.length === 0) throw new FileFault("There are no rows. Add a header and at least one question.");
    const reading = layout ? layoutReading(table, layout, options) : ownReading(table, options);
    const wording = wordingFor(table, reading, options.template);
    const { questions, assumptions } = questionsOf(table, reading, wording, options, ids);
    const mismatches = reading.gold && !layout ? formatWarnings(questions.map(withFirstGold), options) : [];
    const warnings = [...reading.warnings, ...wording.warnings, ...assumptions, ...mismatches].map((warning) =>
      oneLine(`${name}: ${warning}`),
    );
    return { name, questions, columnNames: distinctNames(table), scorer: reading.scorer, warnings };
  });
}

const withFirstGold = <Row extends Gold>(row: Row): Row => ({ ...row, answer: row.golds?.[0] ?? row.answer });

function questionsOf(
  table: Table,
  reading: QuestionReading,
  wording: Wording,
  settings: DatasetOptions,
  ids: IdRegistry,
): { questions: (Question & { format: NonNullable<Question["format"]> })[]; assumptions: string[] } {
  const columnNames = distinctNames(table);
  const posed = table.rows.map((row) => {
    const parts = reading.parts(row);
    return { row, line: row.line, question: wording.write(row, parts), options: parts.options, code: parts.code };
  });
  const { goldColumn } = reading;
  const cells = withFormats(posed, settings, reading.format).map((one) => ({
    ...one,
    text: reading.gold?.(one.row, one.format) ?? "",
    nested: one.row.nested?.includes(goldColumn ?? -1),
    // Under labels or another answer type, a gold answer stays as it was written.
    options: reading.gold && one.format.options ? (one.options ?? []) : [],
  }));
  const { golds, warnings } =
    goldColumn === undefined
      ? { golds: cells.map(({ text }) => ({ answer: text })), warnings: [] }
      : readGolds(cells, { name: nameAt(table, goldColumn), goldLists: settings.goldLists });
  const choiceGolds = cells.map(({ line, options }, index) =>
    options.length > 0 ? goldsOf(golds[index] as Gold).map((answer) => ({ line, options, answer })) : undefined,
  );
  const letterOf = letterReader(choiceGolds.flatMap((some) => some ?? []));

  const questions = cells.map(({ row, question, format, code }, index) => {
    const letters = choiceGolds[index]?.map(letterOf);
    const ownId = row.fields[reading.idColumn ?? -1]?.trim() ?? "";
    return {
      id: ids.take(ownId, question, row.line, table.unit),
      question,
      format,
      ...(code && { code }),
      ...(letters ? goldOf(letters) : (golds[index] as Gold)),
      columns: Object.fromEntries(columnNames.map((name, position) => [name, row.fields[position] ?? ""])),
      ...(settings.withoutAnswers && { source: row }),
    };
  });
  return { questions, assumptions: warnings };
}
