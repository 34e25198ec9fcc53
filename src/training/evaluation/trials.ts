/** Reads the test sets of `verifier eval`: files of solutions, folders of them, pools and run folders. */
import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import type { AnswerFormat } from "../../answers/answer-type.js";
import { answerKey } from "../../answers/equivalence.js";
import { extractAnswer } from "../../answers/extract.js";
import { guessAnswerFormat } from "../../answers/guess.js";
import { formatOfGolds } from "../../datasets/golds/format.js";
import { subsetOf } from "../../eval/plan/subset.js";
import { openPools, type PoolSource } from "../../eval/pools/sources.js";
import { readHeader } from "../../eval/store/run-folder.js";
import { InputError } from "../../support/errors.js";
import { groupBy } from "../../support/group-by.js";
import { dataFilesIn, holdsPools } from "../data/data-files.js";
import { type PoolSolution, readPoolSolutions } from "../data/pool-solutions.js";
import { readSolutions, type SolutionReadOptions } from "../data/read-solutions.js";
import type { SolutionRecord } from "../data/solution.js";

export interface Attempt extends Pick<SolutionRecord, "question" | "steps" | "delimiter" | "label" | "correct"> {
  finished: boolean;
  /** Equal for answers that vote together. Null where it gave none. */
  key: string | null;
}

export interface SelectionTrial {
  name: string;
  /** The attempts at each question. An attempt with a blank reply has no step. */
  questions: Attempt[][];
  warnings: string[];
}

export interface TrialOptions extends SolutionReadOptions {
  seed: number;
  limit?: number | undefined;
}

const formatFor = ({ question, gold: answer, golds }: SolutionRecord): AnswerFormat =>
  answer === undefined ? guessAnswerFormat(question) : formatOfGolds({ answer, golds });

const keyOf = (answer: string | null, format: AnswerFormat): string | null =>
  answer === null ? null : answerKey(answer, format);

async function fileTrial(path: string, choice: TrialOptions): Promise<SelectionTrial> {
  const { name, rows, warnings } = await readSolutions(path, choice);
  const groups = [...groupBy(rows, ({ question }) => question)].map(([id, all]) => ({ id, all }));
  const attemptOf = (solution: SolutionRecord): Attempt => {
    const format = formatFor(solution);
    const answer = extractAnswer(solution.steps.join(solution.delimiter), format);
    return { ...solution, finished: true, key: keyOf(answer, format) };
  };
  return { name, questions: subsetOf(groups, choice).map(({ all }) => all.map(attemptOf)), warnings };
}

function poolTrial(source: PoolSource, choice: TrialOptions): SelectionTrial {
  const { name, questions, warnings } = readPoolSolutions(source, choice);
  const attemptOf = (solution: PoolSolution): Attempt => ({
    ...solution,
    key: keyOf(solution.answer, solution.format),
  });
  return { name, questions: questions.map((solutions) => solutions.map(attemptOf)), warnings };
}

async function sourcesIn(path: string): Promise<string[]> {
  if (!(await stat(path).catch(() => undefined))?.isDirectory() || (await readHeader(path))) return [path];
  const files = await dataFilesIn(path);
  if (files) return files;
  throw new InputError("bad-file", `${path} holds no run and no file of solutions. Name a file, or an eval's --out.`);
}

export async function readTrials(paths: readonly string[], choice: TrialOptions): Promise<SelectionTrial[]> {
  const sources = new Map<string, string>();
  for (const path of paths) for (const source of await sourcesIn(path)) sources.set(resolve(source), source);
  const trials: SelectionTrial[] = [];
  for (const source of sources.values()) {
    const found = (await holdsPools(source))
      ? (await openPools([source], { encoding: choice.encoding })).map((pool) => poolTrial(pool, choice))
      : [await fileTrial(source, choice)];
    // Files of one name in two folders are told apart by their paths.
    for (const trial of found) {
      const isTaken = trials.some(({ name }) => name === trial.name);
      trials.push(isTaken ? { ...trial, name: `${trial.name} (${source})` } : trial);
    }
  }
  return trials;
}
