/** Strategies on recorded samples alone: no model is loaded. */
import { resolve } from "node:path";
import { bareNames, type ModelNames } from "../session/named-model.js";
import { policyOf } from "../session/policy-file.js";
import { ResultCache } from "../storage/result-cache.js";
import { concurrently } from "../support/concurrently.js";
import { InputError } from "../support/errors.js";
import { quote } from "../support/suggest.js";
import { Grader } from "./execute/grader.js";
import { Counter } from "./execute/progress.js";
import { measureQuestion } from "./measure/question.js";
import { DEFAULTS, type ReplayOptions } from "./options.js";
import { listed, onModel, planSweep, type StrategyConfig } from "./plan/sweep.js";
import { questionIn, type Recorded, recordedOf, sizesIn } from "./pools/recorded.js";
import { openPools, poolWarnings } from "./pools/sources.js";
import { summarise } from "./results/summarise.js";
import type { Summary } from "./results/summary.js";
import { Tabulation } from "./results/tabulation.js";
import { cellKey } from "./store/cell-key.js";
import type { Cell, Evaluation } from "./store/records.js";
import { ANSWER_RULES } from "./store/reread.js";
import { type RunFolder, withRunFolder } from "./store/run-folder.js";

function checkSizes(recorded: Recorded, contenders: readonly StrategyConfig[]): void {
  const needed = ({ chosen, draws }: StrategyConfig): number => (chosen.elastic ? 1 : draws);
  const largest = contenders.reduce((a, b) => (needed(b) > needed(a) ? b : a));
  for (const [index, samples] of sizesIn(recorded).entries()) {
    if (samples >= needed(largest)) continue;
    const question = `question ${quote(recorded.ids[index] as string)} of ${recorded.file.path}`;
    const problem = `${largest.strategy} needs ${needed(largest)} samples, but ${question} has ${samples}`;
    throw new InputError("bad-option", `${problem}. Lower n, or record more.`);
  }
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
  const { contenders, baseline, notes } = planSweep(options.strategies, options.baseline, {
    policy: policyOf(options.policy),
  });
  const needsModel = contenders.find(({ draws }) => draws === 0);
  if (needsModel)
    throw new InputError(
      "unsupported",
      `${needsModel.strategy} needs a live model. Use eval, or a strategy such as cons.`,
    );

  const pools = await openPools(sources, options.encoding);
  const marker = new Grader(options, names);
  const jobs = (await recordedOf(pools, options, marker)).map((recorded) => {
    const { file, model, dataset, ids, scorer, scorerName, verifier } = recorded;
    checkSizes(recorded, contenders);
    const { billsEachRequest = false, shuffled } = file.read(ids[0] as string);
    // A pool that eval grew holds all that auto asked for.
    const held = shuffled === undefined ? sizesIn(recorded).reduce((a, b) => Math.max(a, b)) : undefined;
    const pool = resolve(file.path);
    const key = cellKey([
      pool,
      scorer.id,
      shuffles,
      seed,
      options.answerType,
      options.choices,
      contenders.map((one) => one.key),
      ...(verifier === undefined ? [] : [verifier]),
    ]);
    const strategies = contenders.map((one) => listed(onModel(one, billsEachRequest, held)));
    const cell: Cell = { model, dataset, reference: false, prices, scorer: scorerName, pool, key, strategies, ids };
    return { recorded, table: new Tabulation(cell) };
  });
  const evaluation: Evaluation = {
    cells: jobs.map(({ table }) => table.cell),
    baseline,
    margin,
    shuffles,
    limit,
    rules: ANSWER_RULES,
    warnings: [
      ...notes,
      ...pools.flatMap((pool) =>
        poolWarnings(pool, exact || options.scorer !== undefined, options.verifier !== undefined),
      ),
    ],
  };

  const replayAll = async (folder?: RunFolder): Promise<Summary> => {
    const memory = folder?.memory ?? new ResultCache();
    const counter = new Counter(
      evaluation.cells.reduce((sum, { ids }) => sum + ids.length, 0),
      options.onEvent,
    );
    await folder?.begin(evaluation);
    for (const { recorded, table } of jobs) {
      await concurrently(table.cell.ids, 1, signal, async (id) => {
        const { pool, question, marks, replayer } = questionIn(recorded, id, options, { marker, memory });
        const measured = await measureQuestion({
          ...{ key: table.cell.key, question, contenders, marks, timing: pool.timing, prices },
          ...{ cutsAreCostly: pool.samples[0]?.series.characters !== undefined, show: folder !== undefined },
          replayer: async () => replayer(shuffles),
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
    for (const { file } of pools) file.close();
    await marker.close();
  }
}
