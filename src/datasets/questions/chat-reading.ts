import type { AnswerFormat } from "../../answers/answer-type.js";
import { extractAnswer } from "../../answers/extract.js";
import { memoize } from "../../support/memoize.js";
import { FileFault } from "../../tables/bad-file.js";
import { hasColumn } from "../../tables/columns.js";
import { cleanText, filledCell, findColumn, nameAt, type Table, type TableRow } from "../../tables/table.js";
import type { DatasetTurn } from "../dataset.js";
import type { DatasetOptions } from "../options.js";
import { CONVERSATION_NAMES, conversationIn, holdsConversations } from "./conversations.js";
import type { ImageReader } from "./images.js";
import type { QuestionReading } from "./reading.js";
import { ANSWER, findRole, ID, namesRole, QUESTION } from "./roles.js";
import { placeholderNames } from "./template.js";

/** Names such as `task` and `text` say too little to outrank a conversation. */
const PLAIN_QUESTION_NAMES = QUESTION.defaultNames.slice(0, -1).flat();

/** The column of conversations, unless the table has its questions as plain text too. */
function conversationColumn(table: Table, options: DatasetOptions): number | undefined {
  const { questionColumn, answerColumn, template, withoutAnswers } = options;
  if (template !== undefined && !hasColumn(placeholderNames(template), "question")) return undefined;
  const columnsOf = (names: readonly string[]): number[] => names.flatMap((name) => findColumn(table, name) ?? []);
  const isChat = (column: number): boolean =>
    (hasColumn(CONVERSATION_NAMES, nameAt(table, column)) ||
      table.rows.some(({ nested }) => nested?.includes(column))) &&
    holdsConversations(table, column);
  if (questionColumn !== undefined) return columnsOf([questionColumn]).find(isChat);
  const chat = columnsOf([...CONVERSATION_NAMES, ...PLAIN_QUESTION_NAMES]).find(isChat);
  const hasPlain = columnsOf(PLAIN_QUESTION_NAMES).some((column) => !isChat(column));
  return hasPlain && (withoutAnswers || namesRole(table.names, ANSWER, answerColumn)) ? undefined : chat;
}

/** The reading of a table of conversations. Undefined for any other table. */
export function chatReading(
  table: Table,
  options: DatasetOptions,
  readImage: ImageReader,
): QuestionReading | undefined {
  const column = conversationColumn(table, options);
  if (column === undefined) return undefined;
  const sources = { readImage, hasImageColumn: options.imageColumn !== undefined };
  const conversationOf = memoize((row: TableRow) => conversationIn(table, row, column, sources));
  const hasReplies = table.rows.some((row) => conversationOf(row).reply !== undefined);
  // In a log the last turn is what a model said, so a column that is plainly the gold answer comes first.
  const role = hasReplies ? { ...ANSWER, defaultNames: ANSWER.defaultNames.slice(0, 1) } : ANSWER;
  const answer = options.withoutAnswers ? undefined : findRole(table, role, options.answerColumn, [column]);
  const systemColumn = findColumn(table, "system") ?? -1;

  const gold = (row: TableRow, format: AnswerFormat): string => {
    if (answer !== undefined) return filledCell(table, row, answer);
    const { question, reply } = conversationOf(row);
    // It was written as a reply, so "That makes 42 figs." stands for 42.
    const isValue = ["number", "math", "choice"].includes(format.type);
    if (reply) return (isValue && extractAnswer(reply, format, question.content)) || reply;
    const fix = "Add one, or name a column with --answer-column.";
    throw new FileFault(`The conversation does not end with an assistant's message: its gold answer. ${fix}`, row.line);
  };
  return {
    parts(row) {
      const { earlier, question } = conversationOf(row);
      const content = cleanText(row.fields[systemColumn] ?? "");
      const system: DatasetTurn[] =
        content && earlier[0]?.role !== "system" ? [{ role: "system", content, images: [] }] : [];
      return { stem: question.content, images: question.images, earlier: [...system, ...earlier] };
    },
    gold: options.withoutAnswers ? undefined : gold,
    goldColumn: answer,
    providesQuestion: true,
    idColumn: findRole(table, ID, options.idColumn),
    hidden: [column, answer ?? column].map((position) => nameAt(table, position)),
    scorer: "auto",
    warnings: [],
  };
}
