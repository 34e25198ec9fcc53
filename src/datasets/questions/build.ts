import { systemOf } from "../../session/plan.js";
import { oneLine } from "../../support/errors.js";
import { quote } from "../../support/suggest.js";
import { FileFault, inSource } from "../../tables/bad-file.js";
import { hasColumn } from "../../tables/columns.js";
import { distinctNames, nameAt, requireColumns, type Table, type TableRow } from "../../tables/table.js";
import { type BenchmarkLayout, layoutReading } from "../benchmarks/layout.js";
import type { Dataset, Question } from "../dataset.js";
import { type Gold, goldOf, goldsOf } from "../golds/gold.js";
import { readGolds } from "../golds/read-golds.js";
import type { DatasetOptions } from "../options.js";
import { contextHash } from "../posed.js";
import { chatReading } from "./chat-reading.js";
import { formatWarnings } from "./format-warnings.js";
import { withFormats } from "./formats.js";
import { IdRegistry } from "./ids.js";
import { type ImageReader, imageReader, imagesInCell } from "./images.js";
import { letterReader } from "./option-golds.js";
import { ownReading } from "./own-reading.js";
import type { Parts, QuestionReading } from "./reading.js";
import { type Wording, wordingFor } from "./wording.js";

export interface BuildOptions extends DatasetOptions {
  /** What the paths of images are relative to. Default: the current folder. */
  folder?: string | undefined;
}

const IMAGE_NAMES = ["image", "images", "image path", "image url", "img", "picture"];

/** No file is uploaded unless its column is named. */
function withImages(
  reading: QuestionReading,
  table: Table,
  name: string | undefined,
  read: ImageReader,
): QuestionReading {
  if (name === undefined) {
    const unused = table.names.find((one) => hasColumn(IMAGE_NAMES, one));
    if (unused === undefined) return reading;
    const warning = `The column ${quote(unused)} is not shown to the model. To send its images, add --image-column ${quote(unused)}.`;
    return { ...reading, warnings: [...reading.warnings, warning] };
  }
  const [column] = requireColumns(table, [{ name, flag: "--image-column" }]) as [number];
  const parts = (row: TableRow): Parts => {
    const own = reading.parts(row);
    return { ...own, images: [...(own.images ?? []), ...imagesInCell(row.fields[column] ?? "", row.line, read)] };
  };
  return { ...reading, parts };
}

/** The questions of one table, read in a benchmark's layout or else as a user's own. */
export function buildDataset(
  name: string,
  table: Table,
  layout: BenchmarkLayout | undefined,
  options: BuildOptions,
  ids = new IdRegistry(),
): Dataset {
  return inSource(table, () => {
    if (table.rows.length === 0) throw new FileFault("There are no rows. Add a header and at least one question.");
    const readImage = imageReader(options.folder ?? ".");
    const textual = layout
      ? layoutReading(table, layout, options)
      : (chatReading(table, options, readImage) ?? ownReading(table, options));
    const reading = withImages(textual, table, options.imageColumn, readImage);
    const wording = wordingFor(table, reading, options.template);
    const { questions, assumptions } = questionsOf(table, reading, wording, options, ids);
    const graded = questions.filter(({ answer }) => answer !== "").map(withFirstGold);
    const mismatches = reading.gold && !layout ? formatWarnings(graded, options) : [];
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
    const { options, code, earlier = [], images, later = [], request } = parts;
    const context = { ...(earlier[0] && { earlier }), ...(images?.[0] && { images }), ...(later[0] && { later }) };
    const system = systemOf([...earlier, ...later]);
    return { row, line: row.line, question: wording.write(row, parts), system, options, code, context, request };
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
  const choiceGolds = cells.map(({ line, options, text }, index) =>
    options.length > 0 && text !== ""
      ? goldsOf(golds[index] as Gold).map((answer) => ({ line, options, answer }))
      : undefined,
  );
  const letterOf = letterReader(choiceGolds.flatMap((some) => some ?? []));

  const questions = cells.map(({ row, question, format, code, context, request }, index) => {
    const letters = choiceGolds[index]?.map(letterOf);
    const ownId = row.fields[reading.idColumn ?? -1]?.trim() ?? "";
    return {
      id: ids.take(ownId, question + (contextHash({ ...context, request }) ?? ""), row.line, table.unit),
      question,
      format,
      ...(code && { code }),
      ...context,
      ...(request && { request }),
      ...(letters ? goldOf(letters) : (golds[index] as Gold)),
      columns: Object.fromEntries(columnNames.map((name, position) => [name, row.fields[position] ?? ""])),
      ...(settings.withoutAnswers && { source: row }),
    };
  });
  return { questions, assumptions: [...warnings, ...(reading.goldWarnings?.(cells) ?? [])] };
}
