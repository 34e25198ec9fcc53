import type { AnswerFormat, AnswerType } from "../answers/answer-type.js";
import type { Message, ReplySettings } from "../runtime/prompt.js";
import type { TableRow } from "../tables/table.js";
import type { CodeTask } from "../tools/code/task.js";
import type { Gold } from "./golds/gold.js";

export type { CodeTask };

export interface DatasetImage {
  /** Of its bytes. */
  hash: string;
  bytes(): Buffer;
  /** Of a request: how closely the server is to look. */
  detail?: string | undefined;
}

/** A message of a row's conversation. Only a request's may be a tool's call or result. */
export interface DatasetTurn extends Omit<Message, "attachments" | "extra"> {
  images: readonly DatasetImage[];
}

/** What a request says besides its messages. */
export interface ChatRequestPart {
  reply: ReplySettings;
  /** Either of these replaces both of the run's. */
  answerType?: AnswerType | undefined;
  choices?: readonly string[] | undefined;
}

/** The part of a row that may reach a model. */
export interface PosedQuestion {
  /** Unique in its dataset, and the same when other rows are added or moved. */
  id: string;
  /** The whole user message, with any options and context. */
  question: string;
  /** Never derived from a gold answer. Absent: `solve()` guesses it. */
  format?: AnswerFormat | undefined;
  code?: CodeTask | undefined;
  /** The conversation before the question. */
  earlier?: readonly DatasetTurn[] | undefined;
  images?: readonly DatasetImage[] | undefined;
  /** Of a request: the turns after the question, such as tool calls and their results. */
  later?: readonly DatasetTurn[] | undefined;
  /** Present where the row is posed as `serve` poses a request. */
  request?: ChatRequestPart | undefined;
}

/** For a code task, `answer` is the hidden tests. It is empty where the row has none, or was read without. */
export interface Question extends PosedQuestion, Gold {
  /** The row as it was given, by column name. */
  columns: Readonly<Record<string, string>>;
  /** Where the data was read without answers: the row itself, to be written out again. */
  source?: TableRow | undefined;
}

export interface Dataset {
  name: string;
  questions: Question[];
  /** The order of `columns`, which an object loses for names that are whole numbers. */
  columnNames?: string[] | undefined;
  /** The spec of the scorer that suits it: a benchmark's official one. */
  scorer: string;
  warnings: string[];
}

/** What a strategy gave for a question. A missing answer scores 0 and reaches no scorer. */
export interface Given {
  answer: string;
  /** The whole reply; empty where a recording holds only answers. */
  text: string;
}

export interface Scorer {
  /** Differs whenever the scores could: it is part of the key under which costly scores are stored. */
  id: string;
  /** It runs a model or a program, so its scores are worth storing. */
  costly: boolean;
  /** False when the score depends on `answer` alone, so equal answers need scoring once. */
  readsText: boolean;
  /** From 0 to 1: the best against any gold answer. It throws when it cannot tell, and never calls that a wrong answer. */
  score(given: Given, question: Question): number | Promise<number>;
}
