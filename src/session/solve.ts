/** The library's door. */

import type { AnswerOf, Schema } from "../answers/schema/types.js";
import { checkOptions } from "../options/row.js";
import type { QuestionMessage } from "../runtime/question.js";
import type { Result } from "../runtime/result.js";
import { execute } from "./execute.js";
import { type SchemaOptions, SOLVE_ROWS, type SolveOptions } from "./options/table.js";
import { type Plan, plan } from "./plan.js";
import { openSession } from "./session.js";

/** Turns the answer's JSON text into the schema's value. */
export function withValue(result: Result, { schema }: Pick<Plan, "schema">): Result<unknown> {
  return schema && result.answer !== null ? { ...result, answer: schema.output(JSON.parse(result.answer)) } : result;
}

type Question = string | readonly QuestionMessage[];

/** No object has this key, so only `any` is taken to. */
declare const UNTYPED: unique symbol;

/** Options of the type `any` are not taken to hold a schema, so the answer is a string. */
export function solve(question: Question, options: SolveOptions & { [UNTYPED]: never }): Promise<Result>;
/** Answers with a value that fits the schema, voted on field by field. */
export function solve<const S extends Schema>(
  question: Question,
  options: SchemaOptions<S>,
): Promise<Result<AnswerOf<S>>>;
/** Answers with one of the choices. */
export function solve<const Choice extends string>(
  question: Question,
  options: Omit<SolveOptions, "choices"> & {
    choices: readonly Choice[];
    extract?: undefined;
    strategy?: string | undefined;
  },
): Promise<Result<Choice>>;
/** Answers a question, or the last message of a conversation. Calls that overlap share the model's batches. */
export function solve(question: Question, options?: SolveOptions): Promise<Result>;
export async function solve(question: Question, options: Partial<SchemaOptions> = {}): Promise<Result<unknown>> {
  checkOptions(SOLVE_ROWS, options);
  const planned = plan(question, openSession(options));
  return withValue(await execute(planned), planned);
}
