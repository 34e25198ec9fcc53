/** Strategies on recorded samples alone: no model is loaded. */
import { readdir, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { AnswerFormat } from "../answers/answer-type.js";
import { formatOfGold, goldAnswer } from "../answers/gold.js";
import { InputError } from "../core/errors.js";
import { quote } from "../core/suggest.js";
import type { Question, Scorer } from "../datasets/dataset.js";
import { concurrently } from "./concurrently.js";
import { type Contender, lineUp, listed } from "./contenders.js";
import { digest, seedFor } from "./digest.js";
import { Marker, Marks } from "./marker.js";
import { measureQuestion } from "./measure/question.js";
import { Replayer } from "./measure/replayer.js";
import { namesApart } from "./names.js";
import { DEFAULTS, type ReplayOptions } from "./options.js";
import type { Pool } from "./pools/pool.js";
import { PoolFile } from "./pools/pool-file.js";
import { Counter } from "./progress.js";
import { Memory } from "./store/memory.js";
import type { Cell, Evaluation } from "./store/records.js";
import { type RunFolder, readHeader, withRunFolder } from "./store/run-folder.js";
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

/** A run folder stands for all its pools. */
async function poolPaths(source: string): Promise<string[]> {
  if (!(await stat(source).catch(() => undefined))?.isDirectory()) return [source];
  const names = (await readHeader(source)) ? await readdir(join(source, "pools")).catch(() => []) : [];
  if (names.length === 0)
    throw new InputError("bad-file", `${source} is a folder with no pools of a run. Name a pool's file.`);
  return names.sort().map((name) => join(source, "pools", name));
}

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

  const files: PoolFile[] = [];
  for (const path of new Set((await Promise.all(sources.map(poolPaths))).flat())) files.push(await PoolFile.open(path));
  const models = files.map((file) => file.model ?? "recorded");
  const datasets = namesApart(
    files.map((file) => file.dataset ?? file.stem),
    files.map(({ path }) => path),
    models,
  );
  const marker = new Marker(options);
  const jobs = await Promise.all(
    files.map(async (file, index) => {
      const ids = subsetOf(
        [...file.questions.keys()].map((id) => ({ id })),
        { seed, limit },
      ).map(({ id }) => id);
      checkSizes(file, ids, contenders);
      const runsCode = !exact && file.read(ids[0] as string).code !== undefined;
      const spec = options.scorer ?? (runsCode ? "tests" : "auto");
      const scorer = exact ? SAME_STRING : await marker.scorerFor(spec, runsCode);
      const [model, dataset, pool] = [models[index] as string, datasets[index] as string, resolve(file.path)];
      const key = digest([
        pool,
        scorer.id,
        shuffles,
        seed,
        options.answerType,
        options.choices,
        contenders.map((one) => one.key),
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
      return { file, scorer, table: new Tabulation(cell) };
    }),
  );
  const torn = files
    .filter((file) => file.torn)
    .map(({ path }) => `The last line of ${path} is cut short and was left out.`);
  const evaluation: Evaluation = {
    cells: jobs.map(({ table }) => table.cell),
    baseline,
    margin,
    shuffles,
    limit,
    warnings: [...notes, ...torn],
  };

  const replayAll = async (folder?: RunFolder): Promise<Summary> => {
    const memory = folder?.memory ?? new Memory();
    const counter = new Counter(
      evaluation.cells.reduce((sum, { ids }) => sum + ids.length, 0),
      options.onEvent,
    );
    await folder?.begin(evaluation);
    for (const { file, scorer, table } of jobs) {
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
          keys,
          exact,
          size: pool.samples.length,
          shuffles,
          seed: seedFor(seed, "shuffle", id),
        };
        const measured = await measureQuestion({
          ...{
            key: table.cell.key,
            question,
            contenders,
            marks: new Marks(scorer, question, memory),
            timing: pool.timing,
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
