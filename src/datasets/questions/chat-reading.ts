import type { AnswerFormat } from "../../answers/answer-type.js";
import { extractAnswer, statedAnswer } from "../../answers/extract.js";
import { memoize } from "../../support/memoize.js";
import { quote } from "../../support/suggest.js";
import { FileFault } from "../../tables/bad-file.js";
import { hasColumn } from "../../tables/columns.js";
import { findColumn, nameAt, type Table, type TableRow } from "../../tables/table.js";
import type { DatasetTurn } from "../dataset.js";
import type { DatasetOptions } from "../options.js";
import { CONVERSATION_NAMES, conversationIn, holdsConversations, systemIn } from "./conversations.js";
import type { ImageReader } from "./images.js";
import type { QuestionReading } from "./reading.js";
import { requestIn } from "./requests.js";
import { ANSWER, findRole, goldCell, ID, namesRole, QUESTION } from "./roles.js";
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

/** A column that has the replies as messages of their own, as TRL's `completion` does. */
function replyColumn(table: Table, column: number, answerColumn: string | undefined): number | undefined {
  const names = answerColumn === undefined ? ["completion", ...ANSWER.defaultNames.flat()] : [answerColumn];
  return names
    .flatMap((name) => findColumn(table, name) ?? [])
    .find((other) => other !== column && holdsConversations(table, other));
}

const numberCount = (text: string): number => new Set(text.match(/\d+(?:[.,]\d+)*/g)).size;

/** The reading of a table of conversations. Undefined for any other table. */
export function chatReading(
  table: Table,
  options: DatasetOptions,
  readImage: ImageReader,
): QuestionReading | undefined {
  const column = conversationColumn(table, options);
  if (column === undefined) return undefined;
  const { asRequests } = options;
  const sources = { readImage, hasImageColumn: options.imageColumn !== undefined, asRequests };
  const replies = options.withoutAnswers ? undefined : replyColumn(table, column, options.answerColumn);
  const columns = [column].concat(replies ?? []);
  const conversationOf = memoize((row: TableRow) =>
    conversationIn(table, row, { column, replies: replies ?? column }, sources),
  );
  const hasReplies = table.rows.some((row) => conversationOf(row).reply !== undefined);
  // In a log the last turn is what a model said, so a column that is plainly the gold answer comes first.
  const role = hasReplies ? { ...ANSWER, defaultNames: ANSWER.defaultNames.slice(0, 1) } : ANSWER;
  const found = options.withoutAnswers ? undefined : findRole(table, role, options.answerColumn, columns);
  const answer = found === replies ? undefined : found;
  const systemColumn = findColumn(table, "system") ?? -1;

  const gold = (row: TableRow, format: AnswerFormat): string => {
    if (answer !== undefined) return goldCell(table, row, answer, options);
    const { question, reply } = conversationOf(row);
    // It was written as a reply, so "That makes 42 figs." stands for 42.
    const isValue = ["number", "math", "choice"].includes(format.type);
    if (reply) return (isValue && extractAnswer(reply, format, question.content)) || reply;
    if (asRequests) return "";
    const fix = "Add one, name a column with --answer-column, or compare with a model's answers by --match.";
    throw new FileFault(`The conversation does not end with an assistant's message: its gold answer. ${fix}`, row.line);
  };
  const goldWarnings: QuestionReading["goldWarnings"] = (golds) => {
    const picked = golds.filter(({ row, format, text }) => {
      const { question, reply = "" } = conversationOf(row);
      const isPicked = format.type !== "choice" && text !== reply && numberCount(reply) > 1;
      return isPicked && statedAnswer(reply, format, question.content) === null;
    });
    const [first] = picked;
    if (!first) return [];
    const problem = `The assistant's message has several numbers and states no answer in ${picked.length} of ${golds.length} rows`;
    const example = `${table.unit} ${first.row.line} gets the gold answer ${quote(first.text)}`;
    return [`${problem}: ${example}. Check them with --dry-run, or add a column of answers.`];
  };
  return {
    parts(row) {
      const { earlier, question, later } = conversationOf(row);
      const content = systemIn(row, systemColumn, sources);
      const system: DatasetTurn[] =
        content && earlier[0]?.role !== "system" ? [{ role: "system", content, images: [] }] : [];
      const request = asRequests ? requestIn(table, row) : undefined;
      return { stem: question.content, images: question.images, earlier: [...system, ...earlier], later, request };
    },
    gold: options.withoutAnswers ? undefined : gold,
    goldColumn: answer,
    goldWarnings: answer === undefined && !options.withoutAnswers ? goldWarnings : undefined,
    providesQuestion: true,
    idColumn: findRole(table, ID, options.idColumn),
    hidden: [...columns, answer ?? column].map((position) => nameAt(table, position)),
    scorer: "auto",
    warnings: [],
  };
}
