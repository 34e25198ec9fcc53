/** The output of `ask --input`: each row as the user gave it, and then its answer. */
import type { Question } from "../datasets/dataset.js";
import type { RowOutcome } from "../eval/batch/answer-rows.js";
import type { Answered } from "../eval/batch/answered.js";
import { isFailure } from "../eval/execute/failures.js";
import { type CsvCell, csvCell, ownCsvCell } from "../report/csv.js";
import type { Cascade } from "../strategies/cascade/stages.js";
import { normalName } from "../tables/columns.js";
import { compact } from "../tables/json-values.js";
import { distinctNames } from "../tables/table.js";

const ADDED = [
  "answer",
  "confidence",
  "needsReview",
  "model",
  "fields",
  "text",
  "tokens",
  "stopReason",
  "error",
] as const;
type AddedName = (typeof ADDED)[number];

export interface RowsOutput {
  format: "csv" | "jsonl" | "json";
  rows: readonly Question[];
  /** The input's columns. */
  columns: readonly string[];
  /** There is a schema, so `answer` and `fields` are JSON. */
  isTyped: boolean;
  /** The one that answers the rows. */
  cascade?: Cascade | undefined;
}

export function outputFormatOf(path: string): RowsOutput["format"] | undefined {
  const extension = /\.(csv|jsonl?|ndjson)$/i.exec(path)?.[1]?.toLowerCase();
  return extension?.replace("ndjson", "jsonl") as RowsOutput["format"] | undefined;
}

export function addedColumns({ isTyped, cascade }: Pick<RowsOutput, "isTyped" | "cascade">): AddedName[] {
  const isShown = { fields: isTyped, model: cascade !== undefined, needsReview: cascade?.reviewBelow !== undefined };
  return ADDED.filter((name) => isShown[name as keyof typeof isShown] ?? true);
}

export function addedCell(outcome: RowOutcome, name: AddedName): CsvCell {
  const row: Partial<Answered> & { error?: string } = isFailure(outcome) ? { error: outcome.failure } : outcome;
  return (name === "fields" ? JSON.stringify(row.fields) : row[name]) ?? null;
}

/** Written by hand, since an object would move a name such as 2024 to the front, and round a long number. */
export function jsonObject(names: readonly string[], values: readonly string[]): string {
  return `{${names.map((name, column) => `${JSON.stringify(name)}:${values[column]}`).join(",")}}`;
}

function freeName(name: string, taken: ReadonlySet<string>): string {
  let free = name;
  for (let copy = 1; taken.has(normalName(free)); copy++) free = `thinkfold_${name}${copy > 1 ? `_${copy}` : ""}`;
  return free;
}

/** The reader also takes comments, trailing commas and values that span lines. */
function asJsonLine(json: string): string {
  try {
    JSON.parse(json);
    return /[\r\n]/.test(json) ? compact(json) : json;
  } catch {
    return compact(json);
  }
}

function ownTexts({ source, columns }: Question, names: readonly string[]): string[] {
  return names.map((name, position) => source?.verbatim?.[position] ?? columns[name] ?? "");
}

function csvLines(
  { rows, columns, isTyped, cascade }: RowsOutput,
  names: readonly string[],
  outcomes: readonly RowOutcome[],
): string[] {
  const lines = rows.map((row, index) => [
    ...ownTexts(row, columns).map(ownCsvCell),
    ...addedColumns({ isTyped, cascade }).map((name) => csvCell(addedCell(outcomes[index] as RowOutcome, name))),
  ]);
  return [[...columns, ...names].map(ownCsvCell), ...lines].map((cells) => `${cells.join(",")}\n`);
}

function jsonLines(
  { rows, columns, isTyped, cascade }: RowsOutput,
  names: readonly string[],
  outcomes: readonly RowOutcome[],
): string[] {
  return rows.map((row, index) => {
    const members = row.source?.members;
    const keys = members ? distinctNames({ names: members.map(({ key }) => key) }) : columns;
    const own =
      members?.map(({ json }) => asJsonLine(json)) ?? ownTexts(row, columns).map((text) => JSON.stringify(text));
    const added = addedColumns({ isTyped, cascade }).map((name) => {
      const cell = addedCell(outcomes[index] as RowOutcome, name);
      return isTyped && (name === "answer" || name === "fields") ? asJsonLine(String(cell)) : JSON.stringify(cell);
    });
    return jsonObject([...keys, ...names], [...own, ...added]);
  });
}

export function renderRows(output: RowsOutput, outcomes: readonly RowOutcome[]): Buffer {
  const taken = new Set(output.columns.map(normalName));
  const names = addedColumns(output).map((name) => freeName(name, taken));
  // Joined as bytes, since a long output would not fit in a string.
  const joined = (parts: readonly string[]): Buffer => Buffer.concat(parts.map((part) => Buffer.from(part)));
  if (output.format === "csv") return joined(csvLines(output, names, outcomes));
  const objects = jsonLines(output, names, outcomes);
  if (output.format === "jsonl") return joined(objects.map((object) => `${object}\n`));
  return joined(["[", ...objects.map((object, index) => `${index > 0 ? "," : ""}\n${object}`), "\n]\n"]);
}
