/** What a verifier is tried on: files of solutions, folders of them, pools and run folders. */
import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import type { AnswerFormat } from "../../answers/answer-type.js";
import { answerKey } from "../../answers/equivalence.js";
import { extractAnswer } from "../../answers/extract.js";
import { isCorrect } from "../../answers/grade.js";
import { guessAnswerFormat } from "../../answers/guess.js";
import { readSchema } from "../../answers/schema/read.js";
import { InputError } from "../../core/errors.js";
import { groupBy } from "../../core/group-by.js";
import { stepsOf } from "../../core/steps.js";
import { formatOfGolds } from "../../datasets/golds/format.js";
import { spellingsOf } from "../../datasets/golds/spellings.js";
import type { Pool } from "../../eval/pools/pool.js";
import { openPools, type PoolSource, poolWarnings } from "../../eval/pools/sources.js";
import { formatOfPool, readingTask } from "../../eval/pools/task.js";
import { rereadSample } from "../../eval/reread.js";
import { readHeader } from "../../eval/store/run-folder.js";
import { subsetOf } from "../../eval/subset.js";
import { dataFilesIn, holdsPools } from "../data-files.js";
import { type Reading, readWorked } from "../read-worked.js";
import type { Worked } from "../worked.js";

export interface Attempt extends Pick<Worked, "question" | "steps" | "delimiter" | "label" | "correct"> {
  finished: boolean;
  /** Equal for answers that vote together. Null where it gave none. */
  key: string | null;
}

export interface Trial {
  name: string;
  /** The attempts at each question. An attempt with a blank reply has no step. */
  questions: Attempt[][];
  warnings: string[];
}

export interface Choice extends Reading {
  seed: number;
  limit?: number | undefined;
}

const ANSWER_SCORERS = ["auto", "math", "maths", "numeric", "choice"];

const formatFor = ({ question, gold: answer, golds }: Worked): AnswerFormat =>
  answer === undefined ? guessAnswerFormat(question) : formatOfGolds({ answer, golds });

const keyOf = (answer: string | null, format: AnswerFormat): string | null =>
  answer === null ? null : answerKey(answer, format);

async function workedTrial(path: string, choice: Choice): Promise<Trial> {
  const { name, rows, warnings } = await readWorked(path, choice);
  const groups = [...groupBy(rows, ({ question }) => question)].map(([id, all]) => ({ id, all }));
  const attemptOf = (worked: Worked): Attempt => {
    const format = formatFor(worked);
    return {
      ...worked,
      finished: true,
      key: keyOf(extractAnswer(worked.steps.join(worked.delimiter), format), format),
    };
  };
  return { name, questions: subsetOf(groups, choice).map(({ all }) => all.map(attemptOf)), warnings };
}

/** A pool does not say what ended a step: it is a blank line if most of the replies have one. */
function attemptsIn(pool: Pool, { isGuessed }: PoolSource): Attempt[] {
  const { question, samples } = pool;
  const format = formatOfPool(pool, isGuessed);
  const task = readingTask(question, format, pool.schema && readSchema(pool.schema));
  const written = samples.filter(({ text }) => text !== undefined);
  const delimiter = 2 * written.filter(({ text }) => text?.includes("\n\n")).length > written.length ? "\n\n" : "\n";
  return written.map((sample) => {
    const { text = "", answer, finish } = rereadSample(task, sample);
    const finished = finish === "finished";
    const steps = stepsOf(text, [], delimiter).map((step) => step.text);
    const correct = answer !== null && spellingsOf(pool, format).some((gold) => isCorrect(answer, gold, format));
    return { question, steps, delimiter, finished, key: keyOf(answer, format), correct };
  });
}

function poolTrial(source: PoolSource, choice: Choice): Trial {
  const { file, ids, scorer } = source;
  const refuse = (problem: string): InputError => new InputError("bad-file", `${file.path} ${problem}`);
  try {
    const chosen = subsetOf(
      ids.map((id) => ({ id })),
      choice,
    ).map(({ id }) => file.read(id));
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
    return { name, questions: usable.map((pool) => attemptsIn(pool, source)), warnings };
  } finally {
    file.close();
  }
}

async function sourcesIn(path: string): Promise<string[]> {
  if (!(await stat(path).catch(() => undefined))?.isDirectory() || (await readHeader(path))) return [path];
  const files = await dataFilesIn(path);
  if (files) return files;
  throw new InputError("bad-file", `${path} holds no run and no file of solutions. Name a file, or an eval's --out.`);
}

export async function readTrials(paths: readonly string[], choice: Choice): Promise<Trial[]> {
  const sources = new Map<string, string>();
  for (const path of paths) for (const source of await sourcesIn(path)) sources.set(resolve(source), source);
  const trials: Trial[] = [];
  for (const source of sources.values()) {
    const found = (await holdsPools(source))
      ? (await openPools([source], choice.encoding)).map((pool) => poolTrial(pool, choice))
      : [await workedTrial(source, choice)];
    // Files of one name in two folders are told apart by their paths.
    for (const trial of found) {
      trials.push(
        trials.some(({ name }) => name === trial.name) ? { ...trial, name: `${trial.name} (${source})` } : trial,
      );
    }
  }
  return trials;
}
