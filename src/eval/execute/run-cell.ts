/** One model on one dataset: generates what the run folder lacks, and measures every strategy. */

import { join } from "node:path";
import { guessAnswerFormat } from "../../answers/guess.js";
import type { Question, Scorer } from "../../datasets/dataset.js";
import { posedPart, storedPart } from "../../datasets/posed.js";
import { concurrently } from "../../support/concurrently.js";
import { seedFor } from "../../support/digest.js";
import { pick } from "../../support/pick.js";
import { replayedReference } from "../measure/agreement.js";
import { type MatchTrial, measureQuestion } from "../measure/question.js";
import type { Replayer } from "../measure/replayer.js";
import type { MatchPlan } from "../plan/match.js";
import { type StrategyConfig, widthOf } from "../plan/sweep.js";
import type { PoolLine } from "../pools/pool.js";
import { PoolFile } from "../pools/pool-file.js";
import { replayerFor } from "../pools/replayer-for.js";
import { readingTask } from "../pools/task.js";
import type { Tabulation } from "../results/tabulation.js";
import type { RunFolder } from "../store/run-folder.js";
import { asFirstAsked, KEPT_TYPE, sameFormat } from "../store/stored-question.js";
import { defaultConcurrency, fittingCache } from "./concurrency.js";
import type { Corrections } from "./corrections.js";
import { attempt } from "./failures.js";
import { type Grader, Marks } from "./grader.js";
import { LiveRuns } from "./live-runs.js";
import type { ModelUnderTest } from "./model-under-test.js";
import type { Counter } from "./progress.js";
import { QuestionRunner } from "./question-runner.js";

export interface CellJob {
  table: Tabulation;
  questions: readonly Question[];
  configs: readonly StrategyConfig[];
  scorer: Scorer;
  /** The reference's answers on this dataset, by id. Its own cell runs first, and fills them in. */
  match?: (MatchPlan & { answers: Map<string, MatchTrial["reference"]> }) | undefined;
}

export interface CellContext {
  folder: RunFolder;
  underTest: ModelUnderTest;
  grader: Grader;
  corrections: Corrections;
  counter: Counter;
  /** The part of a stored key that stands for the `fields` option. Empty without it. */
  voting: readonly string[];
  shuffles: number;
}

async function runQuestion(
  given: Question,
  rank: number,
  file: PoolFile,
  job: CellJob,
  context: CellContext,
): Promise<void> {
  const { folder, underTest, grader, corrections, counter, voting, shuffles } = context;
  const { schema, fields, seed } = underTest.session;
  const { table, configs, match } = job;
  const { model, dataset, key } = table.cell;
  const pool = file.read(given.id);
  const question = asFirstAsked(given, pool, folder.path);
  const asked = posedPart(question);
  const keyed = storedPart(asked);
  const format = question.format ?? guessAnswerFormat(question.question);
  const asIs = keyed.asIs && asked.request?.reply;
  const task = readingTask(question.question, format, schema, fields, asIs);
  const keys = { ...(fields && pick(task, ["key", "decide"])), ...grader.keysFor(asked, folder.cache) };
  const runner = new QuestionRunner(underTest, asked, rank);
  const verifier = underTest.verifier?.key;
  const liveRuns = new LiveRuns(runner, folder.cache, corrections, { task, keys, voting });

  const noteQuestion = (): void => {
    const guessed = format.guessed ?? false;
    const isKnown =
      pool.question === question.question &&
      pool.context === keyed.context &&
      pool.answer === question.answer &&
      Boolean(pool.asIs) === Boolean(asIs) &&
      sameFormat(pool, question) &&
      pool.format?.guessed === guessed;
    if (!isKnown) {
      const stored = { format: { ...format, guessed }, answer: question.golds ?? question.answer };
      file.append(pool, { model, dataset, ...keyed, asIs, schema: schema?.json, ...stored } as Partial<PoolLine>);
    }
  };
  const makeReplayer = (): Promise<Replayer> => {
    noteQuestion();
    const settings = { format, schema, keys, shuffles, seed: seedFor(seed, "shuffle", asked.id), verifier };
    return replayerFor(runner, file, pool, configs, settings);
  };
  let made: Promise<Replayer> | undefined;
  const replayer = (): Promise<Replayer> => (made ??= makeReplayer());
  const own = configs.find((config) => match?.model === model && config.key === match.key);
  if (match && own) {
    const answer = async () => (own.draws > 0 ? replayedReference(own, await replayer()) : liveRuns.of(own));
    match.answers.set(asked.id, await attempt(async () => pick(await answer(), ["answer"])));
  }
  const marks = new Marks(job.scorer, question, folder.cache);
  const measured = await measureQuestion({
    key,
    question,
    configs,
    marks,
    match: match && {
      measure: match.measure,
      reference: match.answers.get(asked.id) as MatchTrial["reference"],
      task: { ...task, ...keys },
      ownKey: own?.key,
    },
    timing: pool.timing,
    prices: underTest.prices,
    replayer,
    live: (config) => liveRuns.of(config),
    cutsAreCostly: true,
    show: true,
  });
  if (match) {
    // tune reads the question and the model's own name from the pool, even where every strategy ran live.
    noteQuestion();
    if (underTest.traits && !pool.modelId) file.append(pool, { modelId: underTest.traits.name });
  }
  if (question !== given) measured.warnings.push(KEPT_TYPE);
  folder.add(measured);
  table.add(measured);
  counter.question(runner.worked);
}

/** Refuses a question whose stored samples answer something else. */
export async function checkQuestions({ table, questions }: CellJob, folder: RunFolder): Promise<void> {
  const file = await PoolFile.open(join(folder.path, table.cell.pool), { mayBeAbsent: true });
  try {
    for (const question of questions) asFirstAsked(question, file.read(question.id), folder.path);
  } finally {
    file.close();
  }
}

export async function runCell(job: CellJob, context: CellContext): Promise<void> {
  const { folder, underTest } = context;
  const file = await PoolFile.open(join(folder.path, job.table.cell.pool), { mayBeAbsent: true });
  try {
    // Enough questions for the narrowest run to fill a batch. The sample queue holds the wider ones back.
    const poolSize = Math.max(...job.configs.map(({ draws }) => draws));
    const narrowest = Math.min(...job.configs.map((one) => (one.draws > 0 ? poolSize : widthOf(one.chosen))));
    const rereads = !underTest.isRemote && job.configs.some(({ family }) => family === "correction");
    const fitting = rereads ? fittingCache(job.questions, underTest.session.cacheTokens) : Number.POSITIVE_INFINITY;
    const { concurrency = Math.min(fitting, defaultConcurrency(narrowest)), signal } = underTest.session;
    await concurrently(job.questions, concurrency, signal, (one, rank) => runQuestion(one, rank, file, job, context));
  } finally {
    file.close();
  }
}
