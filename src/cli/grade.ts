import { stripVTControlCharacters } from "node:util";
import type { AnswerFormat, AnswerType } from "../answers/answer-type.js";
import { gradeResponse } from "../answers/grade.js";
import type { Gold, GoldLists } from "../datasets/golds/gold.js";
import { type GoldCell, type GoldColumn, readGolds } from "../datasets/golds/read-golds.js";
import { spellingsOf } from "../datasets/golds/spellings.js";
import { InputError } from "../support/errors.js";
import { percent } from "../support/format.js";
import { printable } from "../support/printable.js";
import { quote } from "../support/suggest.js";
import { badFile, FileFault } from "../tables/bad-file.js";
import { normalName } from "../tables/columns.js";
import { readTable } from "../tables/read-table.js";
import { columns, shorten } from "./format.js";

export interface GradeFlags {
  json?: boolean;
  encoding?: string;
  answerType?: AnswerType;
  choices?: string[];
  responseColumn?: string;
  answerColumn?: string;
  goldLists?: GoldLists;
}

interface GradedRow {
  line: number;
  gold: string;
  extracted: string | null;
  correct: boolean;
}

const MAX_WRONG_ROWS_SHOWN = 20;
const MAX_ANSWER_SHOWN_LENGTH = 34;

/** `thinkfold grade FILE`: grades replies that were already generated against their gold answers. */
export async function grade(file: string, flags: GradeFlags): Promise<void> {
  const rows = await gradeFile(file, flags);
  process.stdout.write(`${flags.json ? jsonReport(rows) : textReport(rows)}\n`);
}

async function gradeFile(file: string, flags: GradeFlags): Promise<GradedRow[]> {
  const format = formatOf(flags);
  const { responseColumn = "response", answerColumn = "answer" } = flags;
  if (normalName(responseColumn) === normalName(answerColumn)) {
    const fix = "Give --response-column and --answer-column different names.";
    throw new InputError("bad-option", `The response and the gold answer are both ${quote(answerColumn)}. ${fix}`);
  }
  const mayBeNumber = format === undefined || format.type === "number";
  const wanted = {
    response: {
      name: responseColumn,
      flag: "--response-column",
      allowEmpty: true,
      allowNested: format?.type === "json",
    },
    gold: { name: answerColumn, flag: "--answer-column", allowNested: true, mayBeNumber },
    // It tells a list that was asked for from a list of right answers.
    question: { name: "question", optional: true, allowEmpty: true, allowNested: true },
  };
  const rows = await readTable(file, wanted, flags.encoding);
  const goldCells = rows.map(({ line, cells: { gold, question }, nested }) => {
    return { line, question, format, text: withoutCaptureMarks(gold).trim(), nested: nested.includes("gold") };
  });
  const golds = goldsIn(file, goldCells, { name: answerColumn, goldLists: flags.goldLists });
  return rows.map(({ line, cells }, index) => {
    const gold = golds[index] as Gold;
    const grades = spellingsOf(gold, format).map((one) =>
      gradeResponse(withoutCaptureMarks(cells.response), one, format),
    );
    const { extracted = null, correct = false } = grades.find((one) => one.correct) ?? grades[0] ?? {};
    return { line, gold: gold.answer, extracted, correct };
  });
}

function goldsIn(file: string, cells: readonly GoldCell[], column: GoldColumn): Gold[] {
  try {
    const { golds, warnings } = readGolds(cells, column);
    for (const warning of warnings) process.stderr.write(`Warning: ${printable(warning)}\n`);
    return golds;
  } catch (error) {
    throw error instanceof FileFault ? badFile(file, error) : error;
  }
}

/** A terminal's colour codes, an export's NUL padding and no-break spaces would hide the answer, or pass for part of it. */
function withoutCaptureMarks(text: string): string {
  return stripVTControlCharacters(text)
    .replaceAll("\0", "")
    .replace(/[\u00a0\u202f]/g, " ");
}

/** With no format, each row's is guessed from its gold answer. */
function formatOf({ answerType, choices }: GradeFlags): AnswerFormat | undefined {
  if (choices === undefined) return answerType && { type: answerType };
  if (answerType === undefined || answerType === "choice") return { type: "choice", choices };
  throw new InputError("bad-option", `--choices does not apply to --answer-type ${answerType}. Drop one of the two.`);
}

function jsonReport(rows: readonly GradedRow[]): string {
  const accuracy = rows.filter((row) => row.correct).length / rows.length;
  const report = { rows: rows.map(({ extracted, correct }) => ({ extracted, correct })), accuracy };
  // JSON.stringify leaves some control characters raw; their escapes parse to the same value.
  return printable(JSON.stringify(report));
}

function textReport(rows: readonly GradedRow[]): string {
  const wrong = rows.filter((row) => !row.correct);
  const right = rows.length - wrong.length;
  const unanswered = rows.filter((row) => row.extracted === null).length;
  const summary = `Accuracy ${percent(right / rows.length)}: ${right} of ${rows.length} right, ${unanswered} with no answer.`;
  return wrong.length === 0 ? summary : [...wrongRowLines(wrong), "", summary].join("\n");
}

function wrongRowLines(wrong: readonly GradedRow[]): string[] {
  const shown = wrong
    .slice(0, MAX_WRONG_ROWS_SHOWN)
    .map(({ line, extracted, gold }) => [
      String(line),
      extracted === null ? "(no answer)" : shortened(extracted),
      shortened(gold),
    ]);
  const table = columns([["Line", "Extracted", "Gold"], ...shown], [1, 2]);
  const hidden = wrong.length - MAX_WRONG_ROWS_SHOWN;
  return ["Wrong rows:", table, ...(hidden > 0 ? [`… and ${hidden} more; --json lists every row.`] : [])];
}

function shortened(answer: string): string {
  return shorten(printable(answer.slice(0, 4 * MAX_ANSWER_SHOWN_LENGTH)), MAX_ANSWER_SHOWN_LENGTH);
}
