/** Strategies on recorded samples alone: no model is loaded. */
import { resolve } from "node:path";
import type { AnswerFormat } from "../answers/answer-type.js";
import { formatOfGold, goldAnswer } from "../answers/gold.js";
import { readSchema } from "../answers/schema/read.js";
import { InputError } from "../core/errors.js";
import { quote } from "../core/suggest.js";
import type { Question, Scorer } from "../datasets/dataset.js";
import { bareNames, type ModelNames } from "../solve/named-model.js";
import { concurrently } from "./concurrently.js";
import { type Contender, lineUp, listed } from "./contenders.js";
import { digest, seedFor } from "./digest.js";
import { Marker, Marks } from "./marker.js";
import { measureQuestion } from "./measure/question.js";
import { Replayer } from "./measure/replayer.js";
import { namesApart } from "./names.js";
import { DEFAULTS, type ReplayOptions } from "./options.js";
import type { Pool } from "./pools/pool.js";
import type { PoolFile } from "./pools/pool-file.js";
import { openPools, ownScorer, poolWarnings, verifierOf } from "./pools/sources.js";
import { Counter } from "./progress.js";
import { Memory } from "./store/memory.js";
import type { Cell, Evaluation } from "./store/records.js";
import { type RunFolder, withRunFolder } from "./store/run-folder.js";
import { subsetOf } from "./subset.js";
import { summarise } from "./summarise.js";
import type { Summary } from "./summary.js";
import { Tabulation } from "./tabulation.js";

const SAME_STRING: Scorer = {
  id: "same-string",
  costly: false,
  readsText: false,
  score: ({ answer }, question) => Number(answer === question.answer),
};

function checkSizes(file: PoolFile, ids: readonly string[], contenders: readonly Contender[]): void {
  if (ids.length === 0)
    throw new InputError("bad-file", `${file.path} holds no questions. docs/formats.md gives a pool's format.`);
  const largest = contenders.reduce((a, b) => (b.draws > a.draws ? b : a));
  for (const id of ids) {
    const samples = file.questions.get(id)?.samples ?? 0;
    if (samples >= largest.draws) continue;
    const problem = `${largest.strategy} needs ${largest.draws} samples, but question ${quote(id)} of ${file.path} has ${samples}`;
    throw new InputError("bad-option", `${problem}. Lower n, or record more.`);
  }
}

/** Recorded answers are already extracted, so the gold answer's kind only decides which of them count as equal. */
function formatOf(pool: Pool, { answerType, choices }: ReplayOptions): AnswerFormat {
  const type = answerType ?? (choices && "choice");
  return type ? { type, ...(choices && { choices }) } : (pool.format ?? formatOfGold(goldAnswer(pool.answer)));
}

export async function runReplay(
  sources: readonly string[],
  options: ReplayOptions,
  finish: (summary: Summary) => Promise<void>,
  names: ModelNames = bareNames({}),
): Promise<Summary> {
  const {
    seed = DEFAULTS.seed,
    shuffles = DEFAULTS.shuffles,
    margin = DEFAULTS.margin,
    exact = false,
    limit,
    prices,
    out,
    signal,
  } = options;
  const { contenders, baseline, notes } = lineUp(options.strategies, options.baseline);
  const needsModel = contenders.find(({ draws }) => draws === 0);
  if (needsModel)
    throw new InputError(
      "unsupported",
      `${needsModel.strategy} needs a live model. Use eval, or a strategy such as cons.`,
    );

  const pools = await openPools(sources);
  const files = pools.map(({ file }) => file);
  const models = files.map((file) => file.model ?? "recorded");
  const datasets = namesApart(
    files.map((file) => file.dataset ?? file.stem),
    pools.map(({ place }) => place),
    models,
  );
  const marker = new Marker(options, names);
  const jobs = await Promise.all(
    pools.map(async (source, index) => {
      const { file } = source;
      const ids = subsetOf(
        source.ids.map((id) => ({ id })),
        { seed, limit },
      ).map(({ id }) => id);
      checkSizes(file, ids, contenders);
      const runsCode = !exact && file.read(ids[0] as string).code !== undefined;
      const spec = options.scorer ?? ownScorer(source) ?? (runsCode ? "tests" : "auto");
      const scorer = exact ? SAME_STRING : await marker.scorerFor(spec, runsCode);
      const [model, dataset, pool] = [models[index] as string, datasets[index] as string, resolve(file.path)];
      const verifier = verifierOf(file, options.verifier);
      const key = digest([
        pool,
        scorer.id,
        shuffles,
        seed,
        options.answerType,
        options.choices,
        contenders.map((one) => one.key),
        ...(verifier === undefined ? [] : [verifier]),
      ]);
      const cell: Cell = {
        model,
        dataset,
        reference: false,
        prices,
        scorer: exact ? "the same string" : spec,
        pool,
        key,
        strategies: contenders.map(listed),
        ids,
      };
      return { file, scorer, verifier, table: new Tabulation(cell) };
    }),
  );
  const evaluation: Evaluation = {
    cells: jobs.map(({ table }) => table.cell),
    baseline,
    margin,
    shuffles,
    limit,
    warnings: [
      ...notes,
      ...pools.flatMap((pool) =>
        poolWarnings(pool, exact || options.scorer !== undefined, options.verifier !== undefined),
      ),
    ],
  };

  const replayAll = async (folder?: RunFolder): Promise<Summary> => {
    const memory = folder?.memory ?? new Memory();
    const counter = new Counter(
      evaluation.cells.reduce((sum, { ids }) => sum + ids.length, 0),
      options.onEvent,
    );
    await folder?.begin(evaluation);
    for (const { file, scorer, verifier, table } of jobs) {
      await concurrently(table.cell.ids, 1, signal, async (id) => {
        const pool = file.read(id);
        pool.samples = pool.samples.filter(() => true);
        const format = formatOf(pool, options);
        const question: Question = {
          id,
          question: pool.question,
          answer: pool.answer,
          format,
          code: pool.code,
          columns: {},
        };
        const keys = exact ? {} : marker.keysFor(question, memory);
        const settings = {
          format,
          schema: pool.schema && readSchema(pool.schema),
          keys,
          exact,
          size: pool.samples.length,
          shuffles,
          seed: seedFor(seed, "shuffle", id),
          verifier,
        };
        const measured = await measureQuestion({
          ...{
            key: table.cell.key,
            question,
            contenders,
            marks: new Marks(scorer, question, memory),
            timing: pool.timing,
            prices,
          },
          ...{ cutsAreCostly: pool.samples[0]?.series.characters !== undefined, show: folder !== undefined },
          replayer: async () => new Replayer(pool, settings),
        });
        folder?.add(measured);
        table.add(measured);
        counter.question(true);
      });
    }
    const summary = summarise(
      evaluation,
      jobs.map(({ table }) => table),
    );
    await finish(summary);
    return summary;
  };
  try {
    return await (out === undefined ? replayAll() : withRunFolder(out, { replay: true }, signal, replayAll));
  } finally {
    for (const file of files) file.close();
    await marker.close();
  }
}
