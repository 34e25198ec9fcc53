import type { AnswerFormat } from "../answers/answer-type.js";
import { gradeResponse } from "../answers/grade.js";
import { spellingsOf } from "../datasets/golds/spellings.js";
import { readReplies } from "../datasets/replies.js";
import type { OptionValuesOf } from "../options/row.js";
import { InputError } from "../support/errors.js";
import { percent } from "../support/format.js";
import { printable } from "../support/printable.js";
import type { PlaceUnit } from "../tables/bad-file.js";
import type { GRADE_ROWS } from "./command-rows.js";
import { columns, shorten } from "./format.js";
import { print, warn } from "./print.js";

export type GradeFlags = OptionValuesOf<typeof GRADE_ROWS>;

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
  const format = formatOf(flags);
  const { replies, unit, warnings } = await readReplies(file, flags, format);
  warn(warnings);
  const rows = replies.map(({ line, response, gold }): GradedRow => {
    const grades = spellingsOf(gold, format).map((one) => gradeResponse(response, one, format));
    const { extracted = null, correct = false } = grades.find((one) => one.correct) ?? grades[0] ?? {};
    return { line, gold: gold.answer, extracted, correct };
  });
  const accuracy = rows.filter((row) => row.correct).length / rows.length;
  const report = { rows: rows.map(({ extracted, correct }) => ({ extracted, correct })), accuracy };
  print(flags.json, report, () => textReport(rows, unit));
}

/** With no format, each row's is guessed from its gold answer. */
function formatOf({ answerType, choices }: GradeFlags): AnswerFormat | undefined {
  if (choices === undefined) return answerType && { type: answerType };
  if (answerType === undefined || answerType === "choice") return { type: "choice", choices };
  throw new InputError("bad-option", `--choices does not apply to --answer-type ${answerType}. Drop one of the two.`);
}

function textReport(rows: readonly GradedRow[], unit: PlaceUnit): string {
  const wrong = rows.filter((row) => !row.correct);
  const right = rows.length - wrong.length;
  const unanswered = rows.filter((row) => row.extracted === null).length;
  const summary = `Accuracy ${percent(right / rows.length)}: ${right} of ${rows.length} right, ${unanswered} with no answer.`;
  return wrong.length === 0 ? summary : [...wrongRowLines(wrong, unit), "", summary].join("\n");
}

function wrongRowLines(wrong: readonly GradedRow[], unit: PlaceUnit): string[] {
  const shown = wrong
    .slice(0, MAX_WRONG_ROWS_SHOWN)
    .map(({ line, extracted, gold }) => [
      String(line),
      extracted === null ? "(no answer)" : shortened(extracted),
      shortened(gold),
    ]);
  const table = columns([[unit === "line" ? "Line" : "Row", "Extracted", "Gold"], ...shown], [1, 2]);
  const hidden = wrong.length - MAX_WRONG_ROWS_SHOWN;
  return ["Wrong rows:", table, ...(hidden > 0 ? [`… and ${hidden} more; --json lists every row.`] : [])];
}

function shortened(answer: string): string {
  return shorten(printable(answer.slice(0, 4 * MAX_ANSWER_SHOWN_LENGTH)), MAX_ANSWER_SHOWN_LENGTH);
}
