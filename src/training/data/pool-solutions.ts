/** Reads the samples of an evaluation's pool as solutions, graded by their final answers. */

import type { AnswerFormat } from "../../answers/answer-type.js";
import { readSchema } from "../../answers/schema/read.js";
import { subsetOf } from "../../eval/plan/subset.js";
import type { Pool } from "../../eval/pools/pool.js";
import { type PoolSource, poolWarnings } from "../../eval/pools/sources.js";
import { formatOfPool, readingTask } from "../../eval/pools/task.js";
import { rereadSample } from "../../eval/store/reread.js";
import { stepsOf } from "../../runtime/text/steps.js";
import { InputError } from "../../support/errors.js";
import { isRightAnswer, type SolutionRecord, solutionId } from "./solution.js";

/** A blank reply has no step. */
export interface PoolSolution extends SolutionRecord {
  format: AnswerFormat;
  answer: string | null;
  finished: boolean;
}

const ANSWER_SCORERS = ["auto", "math", "maths", "numeric", "choice"];

/** A pool does not say what ended a step: it is a blank line if most of the replies have one. */
function solutionsIn(pool: Pool, { isGuessed }: PoolSource): PoolSolution[] {
  const { question, samples, answer: gold, golds } = pool;
  const format = formatOfPool(pool, isGuessed);
  const task = readingTask(question, format, pool.schema && readSchema(pool.schema));
  const written = samples.filter(({ text }) => text !== undefined);
  const delimiter = 2 * written.filter(({ text }) => text?.includes("\n\n")).length > written.length ? "\n\n" : "\n";
  return written.map((sample) => {
    const { text = "", answer, finish } = rereadSample(task, sample);
    const steps = stepsOf(text, [], delimiter).map((step) => step.text);
    const correct = isRightAnswer(answer, { gold, golds, format });
    const writer = sample.thinkingTokens || pool.billsEachRequest ? undefined : (pool.modelId ?? pool.model);
    return {
      ...{ id: solutionId(question, steps), question, steps, delimiter, writer },
      ...{ format, gold, golds, answer, correct, finished: finish === "finished" },
    };
  });
}

/** The solutions to each question. It closes the pool's file. */
export function readPoolSolutions(
  source: PoolSource,
  subset: { seed: number; limit?: number | undefined },
): { name: string; questions: PoolSolution[][]; warnings: string[] } {
  const { file, ids, scorer } = source;
  const refuse = (problem: string): InputError => new InputError("bad-file", `${file.path} ${problem}`);
  try {
    const chosen = subsetOf(ids, subset).map((id) => file.read(id));
    if (chosen.some(({ code, format }) => code || format?.type === "code" || format?.type === "free")) {
      throw refuse("holds code or free text, whose answers cannot be compared. Use eval with best-of and --verifier.");
    }
    const usable = chosen.filter(({ question, samples }) => question !== "" && samples.some(({ text }) => text));
    if (usable.length === 0) throw refuse("lacks its questions or its samples' texts, which a verifier must read.");
    const warnings = poolWarnings(source, true, true);
    if (usable.length < chosen.length) {
      warnings.push(`${chosen.length - usable.length} questions of ${file.path} lack a text, and were left out.`);
    }
    if (scorer !== undefined && !ANSWER_SCORERS.includes(scorer.trim().toLowerCase())) {
      warnings.push(`${file.path} was scored by ${scorer}. Here an answer is right if it equals the gold answer.`);
    }
    const name = file.model && file.dataset ? `${file.model} on ${file.dataset}` : file.stem;
    return { name, questions: usable.map((pool) => solutionsIn(pool, source)), warnings };
  } finally {
    file.close();
  }
}
