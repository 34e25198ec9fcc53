/** One model on one dataset: generates what the run folder lacks, and measures every strategy. */
import { join } from "node:path";
import { guessAnswerFormat } from "../answers/guess.js";
import type { AnswerSchema } from "../answers/schema/read.js";
import { InputError, messageOf } from "../core/errors.js";
import { quote } from "../core/suggest.js";
import type { Asked, Question, Scorer } from "../datasets/dataset.js";
import { concurrently, defaultConcurrency, fittingCache } from "./concurrently.js";
import { type Contender, widthOf } from "./contenders.js";
import type { Corrections } from "./corrections.js";
import { digest, seedFor } from "./digest.js";
import { isPassing } from "./failures.js";
import { LiveRuns } from "./live-runs.js";
import { type Marker, Marks } from "./marker.js";
import { measureQuestion } from "./measure/question.js";
import { Replayer } from "./measure/replayer.js";
import { needsOf, waysOf } from "./pools/needs.js";
import type { Pool, PoolLine } from "./pools/pool.js";
import { PoolFile } from "./pools/pool-file.js";
import { Rater } from "./pools/rater.js";
import { Recorder } from "./pools/recorder.js";
import type { Counter } from "./progress.js";
import type { RunFolder } from "./store/run-folder.js";
import type { Subject } from "./subject.js";
import type { Tabulation } from "./tabulation.js";

export interface CellJob {
  table: Tabulation;
  questions: readonly Question[];
  contenders: readonly Contender[];
  scorer: Scorer;
}

export interface CellContext {
  folder: RunFolder;
  subject: Subject;
  marker: Marker;
  corrections: Corrections;
  counter: Counter;
  schema: AnswerSchema | undefined;
  seed: number;
  shuffles: number;
  concurrency: number | undefined;
  signal: AbortSignal | undefined;
}

const askedOf = ({ id, question, format, code }: Question): Asked => ({ id, question, format, code });

const sameFormat = ({ format: a }: Pool, { format: b }: Pick<Asked, "format">): boolean =>
  digest([a?.type, a?.choices]) === digest([b?.type, b?.choices]);

function checkUnchanged(pool: Pool, { id, question, format }: Question, path: string): void {
  if (pool.samples.length === 0) return;
  const changed = pool.question !== question ? "wording" : !sameFormat(pool, { format }) && "answer type";
  if (!changed) return;
  throw new InputError(
    "bad-option",
    `Question ${quote(id)} had another ${changed} when ${path} was made. Give it a new id, or choose another --out.`,
  );
}

async function runQuestion(
  question: Question,
  rank: number,
  file: PoolFile,
  job: CellJob,
  context: CellContext,
): Promise<void> {
  const { folder, subject, marker, counter, schema, seed, shuffles } = context;
  const { table, contenders } = job;
  const { model, dataset, key } = table.cell;
  const asked = askedOf(question);
  const keys = marker.keysFor(asked, folder.memory);
  const pool = file.read(question.id);
  const recorder = new Recorder(subject, asked, file, pool, rank);
  const rater = new Rater(subject, asked, file, pool, rank);
  const verifier = subject.verifier?.key;
  const liveRuns = new LiveRuns(subject, asked, folder.memory, context.corrections, { keys, rank });

  const replayer = async (): Promise<Replayer> => {
    const isKnown =
      pool.question === question.question && pool.answer === question.answer && sameFormat(pool, question);
    if (!isKnown)
      file.append(pool, {
        model,
        dataset,
        ...asked,
        schema: schema?.json,
        answer: question.answer,
      } as Partial<PoolLine>);
    const size = Math.max(...contenders.map(({ draws }) => draws));
    const needs = needsOf(contenders, subject.isRemote);
    await recorder.addSamples(size, needs);
    for (const need of needs) await recorder.addSignals(size, need);
    // The strategies that need no verifier do not fail with it.
    const verifierFailure = await rater
      .addRatings(size, waysOf(contenders), recorder.made)
      .catch((error: unknown) => (isPassing(error) ? error : Promise.reject(error)));
    recorder.made.clear();
    const format = question.format ?? guessAnswerFormat(question.question);
    const cutting = contenders.filter(({ cuts, draws }) => cuts && draws > 0);
    for (;;) {
      const ready = new Replayer(pool, {
        format,
        schema,
        keys,
        exact: false,
        size,
        shuffles,
        seed: seedFor(seed, "shuffle", question.id),
        verifier,
        verifierFailure,
      });
      if (verifierFailure) ready.warnings.add(`Some samples have no verifier's score. ${messageOf(verifierFailure)}`);
      const cuts = await ready.missingCuts(cutting);
      if (cuts.length === 0) return ready;
      await recorder.addProbes(cuts);
    }
  };
  const marks = new Marks(job.scorer, question, folder.memory);
  const trial = {
    key,
    question,
    contenders,
    marks,
    timing: pool.timing,
    prices: subject.prices,
    replayer,
    live: (contender: Contender) => liveRuns.of(contender),
    cutsAreCostly: true,
    show: true,
  };
  const measured = await measureQuestion(trial);
  folder.add(measured);
  table.add(measured);
  counter.question(liveRuns.worked || recorder.worked || rater.worked);
}

/** Refuses a question whose stored samples answer something else. */
export async function checkQuestions({ table, questions }: CellJob, folder: RunFolder): Promise<void> {
  const file = await PoolFile.open(join(folder.path, table.cell.pool), { mayBeAbsent: true });
  try {
    for (const question of questions) checkUnchanged(file.read(question.id), question, folder.path);
  } finally {
    file.close();
  }
}

export async function runCell(job: CellJob, context: CellContext): Promise<void> {
  const { folder, subject, concurrency, signal } = context;
  const file = await PoolFile.open(join(folder.path, job.table.cell.pool), { mayBeAbsent: true });
  try {
    // Enough questions for the narrowest run to fill a batch. The subject's gate holds the wider ones back.
    const poolSize = Math.max(...job.contenders.map(({ draws }) => draws));
    const narrowest = Math.min(...job.contenders.map((one) => (one.draws > 0 ? poolSize : widthOf(one.chosen))));
    const rereads = !subject.isRemote && job.contenders.some(({ family }) => family === "correction");
    const fitting = rereads ? fittingCache(job.questions, subject.cacheTokens) : Number.POSITIVE_INFINITY;
    await concurrently(
      job.questions,
      concurrency ?? Math.min(fitting, defaultConcurrency(narrowest)),
      signal,
      (question, rank) => runQuestion(question, rank, file, job, context),
    );
  } finally {
    file.close();
  }
}
