/** Recognises the output that goes with a progress file of version 1, which holds no checksum of it. */
import type { Question } from "../datasets/dataset.js";
import type { RowOutcome } from "../eval/batch/answer-rows.js";
import type { Answered } from "../eval/batch/answered.js";
import { csvLine } from "../report/csv.js";
import { addedCell, addedColumns, jsonObject, type RowsOutput } from "./rows-output.js";

/** Stands for a failed row's message, which was not stored. */
const ANY_ERROR = "ANY_ERROR";

/** True if `text` is what version 1 wrote for some of these rows, in their order, and nothing else. */
export function isVersion1Output(
  { format, rows, columns, isTyped }: RowsOutput,
  text: string,
  answerOf: (row: Question) => Answered | undefined,
): boolean {
  const added = addedColumns({ isTyped });
  const taken = new Set(columns.map((name) => name.toLowerCase()));
  const names = [...columns, ...added.map((name) => (taken.has(name.toLowerCase()) ? `thinkfold_${name}` : name))];
  const lineOf = (row: Question, outcome: RowOutcome): string => {
    const own = columns.map((name) => row.columns[name] ?? "");
    if (format === "csv") return csvLine([...own, ...added.map((name) => addedCell(outcome, name))]);
    const values = added.map((name) => {
      const cell = addedCell(outcome, name);
      return isTyped && (name === "answer" || name === "fields") ? JSON.parse(String(cell)) : cell;
    });
    return `${jsonObject(
      names,
      [...own, ...values].map((value) => JSON.stringify(value)),
    )}\n`;
  };

  const lines = format === "json" ? `${text.replace(/^\[\n?|,(?=\n)|\n?\]\n$/g, "")}\n` : text;
  const header = format === "csv" ? csvLine(names) : "";
  if (!lines.startsWith(header)) return false;
  let at = header.length;
  for (const row of rows) {
    const answer = answerOf(row);
    const answered = answer && lineOf(row, answer);
    const failed = lineOf(row, { failure: ANY_ERROR });
    const beforeError = failed.slice(0, failed.lastIndexOf(ANY_ERROR));
    if (answered && lines.startsWith(answered, at)) at += answered.length;
    else if (lines.startsWith(beforeError, at)) at = lines.indexOf("\n", at + beforeError.length) + 1 || lines.length;
  }
  return lines.slice(at).trim() === "";
}
