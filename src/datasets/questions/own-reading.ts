import { InputError } from "../../support/errors.js";
import { quote } from "../../support/suggest.js";
import { FileFault } from "../../tables/bad-file.js";
import { hasColumn } from "../../tables/columns.js";
import { filledCell, findColumn, nameAt, type Table, type TableRow } from "../../tables/table.js";
import type { DatasetOptions } from "../options.js";
import { findOptionColumns } from "./option-columns.js";
import type { QuestionReading } from "./reading.js";
import { ANSWER, findRole, goldCell, ID, missingRole, QUESTION } from "./roles.js";
import { placeholderNames } from "./template.js";

const CONTEXT_NAMES = ["context", "passage", "document", "article", "story"];

/** The reading of a user's own table, whose columns are found by option or by their usual names. */
export function ownReading(table: Table, options: DatasetOptions): QuestionReading {
  const { question, answer } = mainColumns(table, options);
  const optionColumns = findOptionColumns(table, [question, answer], options.template);
  return {
    parts: (row) => ({
      stem: question === undefined ? "" : questionCell(table, row, question),
      options: optionColumns?.read(row),
    }),
    gold:
      answer === undefined || options.withoutAnswers
        ? undefined
        : (row, { type }) => {
            const mayBeNumber = options.answerType === undefined ? type !== "choice" : type === "number";
            return goldCell(table, row, answer, options, mayBeNumber);
          },
    goldColumn: options.withoutAnswers ? undefined : answer,
    providesQuestion: question !== undefined,
    idColumn: findRole(table, ID, options.idColumn),
    optionsName: optionColumns?.name,
    hidden: answer === undefined ? [] : [nameAt(table, answer)],
    scorer: "auto",
    warnings: question === undefined ? [] : unusedContext(table, question, answer, options),
  };
}

function mainColumns(table: Table, options: DatasetOptions): Record<"question" | "answer", number | undefined> {
  const { questionColumn, answerColumn, template, withoutAnswers } = options;
  const namedQuestion = questionColumn === undefined ? undefined : findRole(table, QUESTION, questionColumn);
  const namedAnswer = answerColumn === undefined ? undefined : findRole(table, ANSWER, answerColumn);
  if (namedQuestion !== undefined && namedQuestion === namedAnswer) {
    const both = `The question and the answer are both ${quote(nameAt(table, namedQuestion))}`;
    throw new InputError("bad-option", `${both}. Give --question-column and --answer-column different names.`);
  }
  const question =
    namedQuestion ?? (template === undefined ? findRole(table, QUESTION, undefined, [namedAnswer]) : undefined);
  if (question === undefined && template === undefined) throw missingRole(table, QUESTION);
  if (template !== undefined && questionColumn !== undefined) checkUsed(template, questionColumn);
  if (withoutAnswers) return { question, answer: namedAnswer };

  const answer = namedAnswer ?? findRole(table, ANSWER, undefined, [question]);
  if (answer === undefined && !options.asRequests) throw missingRole(table, ANSWER);
  return { question, answer };
}

function checkUsed(template: string, questionColumn: string): void {
  if (["question", questionColumn].some((name) => hasColumn(placeholderNames(template), name))) return;
  const fix = `Add {${questionColumn}} to it, or drop --question-column.`;
  throw new InputError("bad-option", `--template does not use the question column. ${fix}`);
}

function questionCell(table: Table, row: TableRow, position: number): string {
  if (!row.nested?.includes(position)) return filledCell(table, row, position);
  const name = nameAt(table, position);
  const fix = `Give each question as text, or send it as JSON with --template "{${name}}".`;
  throw new FileFault(`${quote(name)} holds an array or an object. ${fix}`, row.line);
}

function unusedContext(
  table: Table,
  question: number,
  answer: number | undefined,
  { template }: DatasetOptions,
): string[] {
  const context = CONTEXT_NAMES.flatMap((name) => findColumn(table, name) ?? []).find(
    (column) => column !== question && column !== answer,
  );
  if (context === undefined || template !== undefined) return [];
  const name = nameAt(table, context);
  const fix = `To include it, use --template "{${name}} {${nameAt(table, question)}}".`;
  return [`The column ${quote(name)} is not shown to the model. ${fix}`];
}
