/** Keeps a question's wording and answer type the same as when its stored samples were made. */

import { ANSWER_TYPES, type AnswerFormat } from "../../answers/answer-type.js";
import { listedOptions } from "../../answers/listed-options.js";
import type { PosedQuestion, Question } from "../../datasets/dataset.js";
import { contextHash, isSentAsIs } from "../../datasets/posed.js";
import { digest } from "../../support/digest.js";
import { InputError } from "../../support/errors.js";
import { omit } from "../../support/pick.js";
import { quote } from "../../support/suggest.js";
import type { Pool } from "../pools/pool.js";

export const KEPT_TYPE =
  "Some questions keep the answer type that their stored samples were asked with, though today's guess differs. Another --out measures today's prompt.";

/** Every format that a guess could have given the question, for finding what was stored under another guess. */
export function possibleGuesses(question: string): AnswerFormat[] {
  const options = listedOptions(question);
  const listed: AnswerFormat[] = options ? [{ type: "choice", choices: Object.keys(options), options }] : [];
  return [...listed, ...ANSWER_TYPES.map((type) => ({ type }))];
}

/** For a stored key. That a type was guessed changes no prompt. */
export function withoutGuess<Row extends Pick<PosedQuestion, "format">>(row: Row): Row {
  return row.format ? { ...row, format: omit(row.format, ["guessed"]) } : row;
}

export const sameFormat = ({ format: a }: Pool, { format: b }: Pick<PosedQuestion, "format">): boolean =>
  digest([a?.type, a?.choices]) === digest([b?.type, b?.choices]);

/**
 * A guess can change with the release, or with the file's other rows. The question then keeps the type that its samples
 * were asked with, so that two prompts never mix. Any other change is refused.
 */
export function asFirstAsked(question: Question, pool: Pool, folder: string): Question {
  if (pool.samples.length === 0) return question;
  const changed =
    (pool.question !== question.question && "wording") ||
    (pool.context !== contextHash(question) && "conversation or image") ||
    (Boolean(pool.asIs) !== isSentAsIs(question) && "answer type") ||
    (!sameFormat(pool, question) && "answer type");
  if (!changed) return question;
  if (
    changed === "answer type" &&
    question.format?.guessed &&
    pool.format &&
    Boolean(pool.asIs) === isSentAsIs(question)
  ) {
    return { ...question, format: { ...pool.format, guessed: true } };
  }
  throw new InputError(
    "bad-option",
    `Question ${quote(question.id)} had another ${changed} when ${folder} was made. Give it a new id, or choose another --out.`,
  );
}
