import type { AnswerFormat } from "../../answers/answer-type.js";
import type { TableRow } from "../../tables/table.js";
import type { CodeTask, PosedQuestion } from "../dataset.js";
import type { Option } from "./option-list.js";

/** The pieces of one row's question, before a template or the options are applied. */
export interface Parts extends Pick<PosedQuestion, "earlier" | "images" | "later" | "request"> {
  /** The question itself. */
  stem: string;
  /** The stem with what goes around it, such as a passage. Default: the stem. */
  text?: string;
  /** The context column as a template shows it. */
  context?: string;
  options?: Option[] | undefined;
  code?: CodeTask;
}

/** How one table's rows become questions: a benchmark's layout, or the columns of a user's own file. */
export interface QuestionReading {
  parts(row: TableRow): Parts;
  /** Absent when the data is read without answers. It gives "" for a request that has none. */
  gold?: ((row: TableRow, format: AnswerFormat) => string) | undefined;
  /** A user's own answer column, whose cells may list several right answers. */
  goldColumn?: number | undefined;
  /** Names the gold answers that may have been read wrongly. */
  goldWarnings?: ((golds: readonly { row: TableRow; format: AnswerFormat; text: string }[]) => string[]) | undefined;
  /** Whether `{question}` in a template means the question that `parts` gives, whatever its columns are called. */
  providesQuestion: boolean;
  idColumn: number | undefined;
  contextName?: string | undefined;
  optionsName?: string | undefined;
  /** The columns that give the answer away. */
  hidden: readonly string[];
  /** Absent: it is guessed from the questions. */
  format?: AnswerFormat | undefined;
  scorer: string;
  warnings: string[];
}
