import type { AnswerType } from "../answers/answer-type.js";
import type { ProgressEvent } from "../runtime/events.js";
import type { GoldLists } from "./golds/gold.js";

export interface DatasetOptions {
  /** Default: the column with a usual name, such as `question` or `prompt`. */
  questionColumn?: string | undefined;
  /** Default: the column with a usual name, such as `answer` or `target`. */
  answerColumn?: string | undefined;
  /** What a list in the answer column means. Default: it is judged from the list and its question. */
  goldLists?: GoldLists | undefined;
  /** Default: the column `id`, else a hash of each question. */
  idColumn?: string | undefined;
  /** The column of each question's images: paths, data URLs or Parquet's records. Default: none is sent. */
  imageColumn?: string | undefined;
  /** The question's text, with `{column}` places. */
  template?: string | undefined;
  /** Default: the benchmark's own, else guessed from the questions. */
  answerType?: AnswerType | undefined;
  /** The labels to choose from. It implies the answer type `choice`. */
  choices?: readonly string[] | undefined;
  /** Of a text file. Default: UTF-8, or what its byte-order mark says. */
  encoding?: string | undefined;
  /** Read rows that need no gold answers. Every `answer` is then empty. */
  withoutAnswers?: boolean | undefined;
  /** Read each row as a request to `serve`: its gold answer is optional, and its answer type is guessed as there. */
  asRequests?: boolean | undefined;
  /** With `asRequests`: the system prompt that goes before each row's own. */
  system?: string | undefined;
  signal?: AbortSignal | undefined;
  /** Gets the `download` events of a benchmark that is not yet in the cache. */
  onEvent?: ((event: ProgressEvent) => void) | undefined;
}

/** The options that say how a row becomes a question, whether or not it has a gold answer. */
export const QUESTION_READING_OPTIONS = [
  "questionColumn",
  "idColumn",
  "imageColumn",
  "template",
  "answerType",
  "choices",
  "encoding",
] as const satisfies (keyof DatasetOptions)[];
