import type { AnswerFormat } from "../../answers/answer-type.js";
import { isCorrect } from "../../answers/grade.js";
import { spellingsOf } from "../../datasets/golds/spellings.js";
import { digest } from "../../support/digest.js";

/** A step-by-step solution, with whatever is known of its correctness. */
export interface SolutionRecord {
  /** Stable across runs: a hash of the question and the steps. */
  id: string;
  question: string;
  /** Trimmed, none empty, at least one. */
  steps: string[];
  /** What joins the steps. */
  delimiter: string;
  /** The embedded model that wrote it, where that is known and these steps are all that it wrote. */
  writer?: string | undefined;
  /** The name of the training data that it is from. */
  dataset?: string | undefined;
  format?: AnswerFormat | undefined;
  /** The question's right answer. Rollouts need it. */
  gold?: string | undefined;
  /** Where several answers are right. `gold` then only shows them. */
  golds?: readonly string[] | undefined;
  /** Whether its final answer is right, where that is known. */
  correct?: boolean | undefined;
  /** An existing label: the first wrong step from 0, or -1 for none. */
  label?: number | undefined;
}

type Graded = Pick<SolutionRecord, "gold" | "golds" | "format">;

/** Empty where the right answer is not known. */
export const rightAnswersOf = ({ gold, golds, format }: Graded): readonly string[] =>
  gold === undefined ? [] : spellingsOf({ answer: gold, golds }, format);

export const isRightAnswer = (answer: string | null, graded: Graded): boolean =>
  answer !== null && rightAnswersOf(graded).some((right) => isCorrect(answer, right, graded.format));

export const solutionId = (question: string, steps: readonly string[]): string => digest([question, steps]);
