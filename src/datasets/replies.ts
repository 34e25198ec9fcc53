/** Reads a table of replies that were already generated, each with its gold answer. */
import type { AnswerFormat } from "../answers/answer-type.js";
import { InputError } from "../support/errors.js";
import { groupBy } from "../support/group-by.js";
import { parseJson } from "../support/json-value.js";
import { quote } from "../support/suggest.js";
import { FileFault, inSource, type PlaceUnit } from "../tables/bad-file.js";
import { hasColumn, normalName } from "../tables/columns.js";
import { readTable } from "../tables/read-table.js";
import { checkKeySpelling, filledCell, rawCell, requireColumns, type Table, visibleText } from "../tables/table.js";
import type { Gold } from "./golds/gold.js";
import { readGolds } from "./golds/read-golds.js";
import { HARNESS_KEY, loggedSample, nanAsNull } from "./harness-log.js";
import type { DatasetOptions } from "./options.js";

export interface ReplyFileOptions extends Pick<DatasetOptions, "answerColumn" | "goldLists" | "encoding"> {
  responseColumn?: string | undefined;
}

export interface ReplyFile {
  replies: { line: number; response: string; gold: Gold }[];
  unit: PlaceUnit;
  warnings: string[];
}

/** A row for each reply in a log of lm-evaluation-harness. */
function harnessReplies(table: Table, names: readonly string[]): Table {
  const samples = table.rows.map(({ line, members = [] }) => {
    const row = Object.fromEntries(
      members.map(({ key, text, nested }) => [key, nested ? parseJson(nanAsNull(text)) : text]),
    );
    return { line, ...loggedSample(row, line) };
  });
  const rows = [...groupBy(samples, ({ copyKey }) => copyKey).values()]
    .flatMap((copies) => copies.slice(0, 1))
    .flatMap(({ line, question, target, replies }) =>
      replies.map((reply) => ({ line, fields: [reply, target, question] })),
    );
  return { ...table, names: [...names, "question"], rows };
}

/** Gives at least one reply. With no `format`, each row's will be guessed from its gold answer. */
export async function readReplies(
  file: string,
  { responseColumn = "response", answerColumn = "answer", goldLists, encoding }: ReplyFileOptions = {},
  format?: AnswerFormat,
): Promise<ReplyFile> {
  if (normalName(responseColumn) === normalName(answerColumn)) {
    const fix = "Give --response-column and --answer-column different names.";
    throw new InputError("bad-option", `The response and the gold answer are both ${quote(answerColumn)}. ${fix}`);
  }
  const needed = [responseColumn, answerColumn];
  const isHeader = (names: readonly string[]): boolean =>
    hasColumn(names, HARNESS_KEY) || needed.every((name) => hasColumn(names, name));
  const read = await readTable(file, { likely: [...needed, "question"], isHeader, encoding });

  return inSource(read, () => {
    const isHarness = hasColumn(read.names, HARNESS_KEY) && !needed.every((name) => hasColumn(read.names, name));
    const table = isHarness ? harnessReplies(read, needed) : read;
    if (table.rows.length === 0) {
      throw new FileFault(`The file has no rows. Add at least one, with ${needed.map(quote).join(" and ")}.`);
    }
    const [responseAt, goldAt] = requireColumns(table, [
      { name: responseColumn, flag: "--response-column" },
      { name: answerColumn, flag: "--answer-column" },
    ]) as [number, number];
    // The question helps to tell a list that was asked for from a list of right answers.
    const questionAt = table.names.findIndex((name) => normalName(name) === "question");
    for (const position of [responseAt, goldAt]) checkKeySpelling(table, position);

    const cells = table.rows.map((row) => {
      if (row.nested?.includes(responseAt) && format?.type !== "json") {
        const fix = "Give each response as text, or add --answer-type json.";
        throw new FileFault(`${quote(responseColumn)} holds an array or an object. ${fix}`, row.line);
      }
      return {
        line: row.line,
        response: visibleText(rawCell(table, row, responseAt)),
        text: filledCell(table, row, goldAt, format === undefined || format.type === "number"),
        nested: row.nested?.includes(goldAt),
        question: row.fields[questionAt],
        format,
      };
    });
    const { golds, warnings } = readGolds(cells, { name: answerColumn, goldLists });
    const replies = cells.map(({ line, response }, index) => ({ line, response, gold: golds[index] as Gold }));
    return { replies, unit: table.unit, warnings };
  });
}
