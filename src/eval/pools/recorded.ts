/** Pools as `replay` and `tune` take them: named, each with its scorer, and read a question at a time. */

import type { AnswerFormat } from "../../answers/answer-type.js";
import { readSchema } from "../../answers/schema/read.js";
import type { Question, Scorer } from "../../datasets/dataset.js";
import { goldsOf } from "../../datasets/golds/gold.js";
import { listedGold } from "../../datasets/golds/read-golds.js";
import type { ModelNames } from "../../session/named-model.js";
import type { ResultCache } from "../../storage/result-cache.js";
import { seedFor } from "../../support/digest.js";
import { InputError } from "../../support/errors.js";
import { Grader, Marks } from "../execute/grader.js";
import { Replayer, type ReplaySettings, UNNAMED_MODEL } from "../measure/replayer.js";
import { EVAL_DEFAULTS, type ReplayOptions } from "../option-rows.js";
import { namesApart } from "../plan/names.js";
import { subsetOf } from "../plan/subset.js";
import type { Pool } from "./pool.js";
import type { PoolFile } from "./pool-file.js";
import { openPools, ownScorer, type PoolReading, type PoolSource, poolWarnings, verifierOf } from "./sources.js";
import { formatOfPool } from "./task.js";

const SAME_STRING: Scorer = {
  id: "same-string",
  costly: false,
  readsText: false,
  score: ({ answer }, question) => Number(goldsOf(question).includes(answer)),
};

export interface Recorded {
  file: PoolFile;
  model: string;
  dataset: string;
  /** Those that `limit` leaves. */
  ids: string[];
  scorer: Scorer;
  scorerName: string;
  /** Whose ratings to use. */
  verifier: string | undefined;
  isGuessed: PoolSource["isGuessed"];
  prices: PoolSource["prices"];
}

export interface RecordedQuestion {
  pool: Pool;
  question: Question;
  marks: Marks;
  replayer(shuffles: number, more?: Pick<ReplaySettings, "others" | "prices">): Replayer;
}

function formatOf(pool: Pool, { answerType, choices }: ReplayOptions, isGuessed = false): AnswerFormat {
  const type = answerType ?? (choices && "choice");
  return type ? { type, ...(choices && { choices }) } : formatOfPool(pool, isGuessed);
}

/** Splits a gold answer that is a list in one string. Pools with `format.guessed` were split when `eval` wrote them. */
function readListedGold(pool: Pool, format: AnswerFormat | undefined): void {
  if (pool.golds || pool.schema || pool.format?.guessed !== undefined) return;
  const gold = listedGold({ text: pool.answer, question: pool.question, format });
  if (!gold) return;
  const warning = "Some gold answers are lists written as one string, and any one of their items counts as right.";
  Object.assign(pool, gold, { warnings: [...(pool.warnings ?? []), warning] });
}

export function recordedOf(pools: readonly PoolSource[], options: ReplayOptions, grader: Grader): Promise<Recorded[]> {
  const { seed = EVAL_DEFAULTS.seed, limit, exact } = options;
  const models = pools.map(({ file }) => file.model ?? UNNAMED_MODEL);
  const datasets = namesApart(
    pools.map(({ file }) => file.dataset ?? file.stem),
    pools.map(({ place }) => place),
    models,
  );
  const open = async (source: PoolSource, index: number): Promise<Recorded> => {
    const { file, isGuessed, prices } = source;
    const ids = subsetOf(source.ids, { seed, limit });
    if (ids.length === 0) {
      throw new InputError("bad-file", `${file.path} holds no questions. docs/formats.md gives a pool's format.`);
    }
    const runsCode = !exact && file.read(ids[0] as string).code !== undefined;
    const spec = options.scorer ?? ownScorer(source) ?? (runsCode ? "tests" : "auto");
    const scorer = exact ? SAME_STRING : await grader.scorerFor(spec, runsCode);
    const names = { model: models[index] as string, dataset: datasets[index] as string };
    const scorerName = exact ? "the same string" : spec;
    return { ...names, file, ids, scorer, scorerName, verifier: verifierOf(file, options.verifier), isGuessed, prices };
  };
  return Promise.all(pools.map(open));
}

/** Opens the pools and their scorers for `work`, and closes them after it. */
export async function withRecordings<Value>(
  sources: readonly string[],
  options: ReplayOptions & PoolReading,
  names: ModelNames,
  work: (recordings: Recorded[], grader: Grader, warnings: string[]) => Promise<Value>,
): Promise<Value> {
  const pools = await openPools(sources, options);
  const grader = new Grader(options, names);
  const isScorerGiven = options.exact === true || options.scorer !== undefined;
  const warnings = pools.flatMap((pool) => poolWarnings(pool, isScorerGiven, options.verifier !== undefined));
  try {
    return await work(await recordedOf(pools, options, grader), grader, warnings);
  } finally {
    for (const { file } of pools) file.close();
    await grader.close();
  }
}

export function questionIn(
  { file, scorer, verifier, isGuessed }: Recorded,
  id: string,
  options: ReplayOptions,
  { grader, cache }: { grader: Grader; cache: ResultCache },
): RecordedQuestion {
  const { seed = EVAL_DEFAULTS.seed, exact = false } = options;
  const pool = file.read(id);
  const size = pool.samples.slice(0, pool.shuffled).filter(() => true).length;
  pool.samples = pool.samples.filter(() => true);
  const isTyped = pool.format ?? options.answerType ?? options.choices;
  if (!exact) readListedGold(pool, isTyped && formatOf(pool, options, isGuessed));
  const format = formatOf(pool, options, isGuessed);
  const { answer, golds, code } = pool;
  const question: Question = { id, question: pool.question, answer, golds, format, code, columns: {} };
  const settings = {
    format,
    schema: pool.schema && readSchema(pool.schema),
    keys: exact ? {} : grader.keysFor(question, cache),
    exact,
    size,
    held: pool.samples.length,
    seed: seedFor(seed, "shuffle", id),
    verifier,
  };
  const replayer: RecordedQuestion["replayer"] = (shuffles, more) =>
    new Replayer(pool, { ...settings, ...more, shuffles });
  return { pool, question, marks: new Marks(scorer, question, cache), replayer };
}

export const sizesIn = ({ file, ids }: Recorded): number[] => ids.map((id) => file.questions.get(id)?.samples ?? 0);
