/** Strategies on recorded samples alone: no model is loaded. */

import { resolve } from "node:path";
import type { Prices } from "../runtime/usage.js";
import { bareNames, type ModelNames } from "../session/named-model.js";
import { policyOf } from "../session/policy-file.js";
import { sum } from "../stats/mean.js";
import { ResultCache } from "../storage/result-cache.js";
import type { Policy } from "../strategies/auto/policy.js";
import { concurrently } from "../support/concurrently.js";
import { badOption, InputError } from "../support/errors.js";
import { pick } from "../support/pick.js";
import { quote } from "../support/suggest.js";
import { Counter } from "./execute/progress.js";
import { replayedReference } from "./measure/agreement.js";
import { measureQuestion } from "./measure/question.js";
import type { Replayer } from "./measure/replayer.js";
import { EVAL_DEFAULTS, type ReplayOptions } from "./option-rows.js";
import { replaySetupOf } from "./plan/setup.js";
import { listed, onModel, planSweep, type StrategyConfig, type Sweep, suitsModel } from "./plan/sweep.js";
import { noPrices, sharedIds } from "./pools/join.js";
import { questionIn, type Recorded, sizesIn, withRecordings } from "./pools/recorded.js";
import { replayMatch } from "./replay-match.js";
import { summarise } from "./results/summarise.js";
import type { Summary } from "./results/summary.js";
import { Tabulation } from "./results/tabulation.js";
import { cellKey } from "./store/cell-key.js";
import type { Cell, Evaluation } from "./store/records.js";
import { ANSWER_RULES } from "./store/reread.js";
import { type RunFolder, withRunFolder } from "./store/run-folder.js";

const needed = ({ chosen, draws }: StrategyConfig): number => (chosen.elastic ? 1 : draws);

/** Whether a strategy that nobody asked for has anything to show on this pool. On one sample, `auto` is `single`. */
function fitsPool(config: StrategyConfig, recorded: Recorded): boolean {
  const sizes = sizesIn(recorded);
  return config.chosen.elastic ? sizes.some((size) => size > 1) : sizes.every((size) => size >= config.draws);
}

function checkSizes(recorded: Recorded, configs: readonly StrategyConfig[]): void {
  const largest = configs.reduce((a, b) => (needed(b) > needed(a) ? b : a));
  for (const [index, samples] of sizesIn(recorded).entries()) {
    if (samples >= needed(largest)) continue;
    const question = `question ${quote(recorded.ids[index] as string)} of ${recorded.file.path}`;
    const problem = `${largest.strategy} needs ${needed(largest)} samples, but ${question} has ${samples}`;
    throw new InputError("bad-option", `${problem}. Lower n, or record more.`);
  }
}

/** The pools of the other models that the strategies call: those of the same dataset. */
function otherPools(
  own: Recorded,
  all: readonly Recorded[],
  configs: readonly StrategyConfig[],
): Map<string, Recorded> {
  const others = new Map<string, Recorded>();
  for (const { strategy, chosen } of configs) {
    for (const [name, samples] of Object.entries(chosen.needs.models ?? {})) {
      const other = all.find(({ model, dataset }) => model === name && dataset === own.dataset);
      const calls = `${strategy} calls the model ${quote(name)}`;
      if (!other) throw badOption("strategies", `${calls}, which has no pool of ${quote(own.dataset)}. Add its pool.`);
      const short = own.ids.find((id) => (other.file.questions.get(id)?.samples || samples) < samples);
      if (short !== undefined) {
        const lack = `${other.file.path} has too few samples for question ${quote(short)}`;
        throw badOption("strategies", `${calls}, and ${lack}. Record more.`);
      }
      others.set(name, other);
    }
  }
  return others;
}

/** A cascade's row is on its last model's pool, so without that it would have none. */
function checkPools(recordings: readonly Recorded[], configs: readonly StrategyConfig[]): void {
  const homeless = configs.find((config) => !recordings.some(({ model }) => suitsModel(config, model)));
  if (!homeless) return;
  const name = homeless.chosen.stages?.at(-1)?.model;
  const lack = name === undefined ? "of a model besides those that it calls" : `of the model ${quote(name)}`;
  throw badOption("strategies", `${homeless.strategy} needs a pool ${lack}. Add it.`);
}

function replayedSweep({ strategies, baseline }: ReplayOptions, policy: Policy | undefined): Sweep {
  const sweep = planSweep(strategies, baseline, { policy });
  const live = sweep.configs.find(({ draws }) => draws === 0);
  if (!live) return sweep;
  throw new InputError("unsupported", `${live.strategy} needs a live model. Use eval, or a strategy such as cons.`);
}

export async function runReplay(
  sources: readonly string[],
  options: ReplayOptions,
  finish: (summary: Summary) => Promise<void>,
  names: ModelNames = bareNames({}),
): Promise<Summary> {
  const { seed = EVAL_DEFAULTS.seed, shuffles = EVAL_DEFAULTS.shuffles, margin = EVAL_DEFAULTS.margin } = options;
  const { limit, out, signal } = options;
  const policy = policyOf(options.policy);
  // A wrong strategy is refused before any pool is read.
  replayedSweep(options, policy);

  const reading = { ...options, needsGold: options.match === undefined };
  return withRecordings(sources, reading, names, async (recordings, grader, aboutPools) => {
    const match =
      options.match === undefined ? undefined : replayMatch(options.match, recordings, options.strategies, policy);
    const {
      configs: all,
      baseline,
      notes,
    } = replayedSweep({ ...options, ...(match && pick(match, ["strategies"])) }, policy);
    const isStray = ({ key }: StrategyConfig, model: string): boolean =>
      match?.isAdded === true && key === match.config.key && model !== match.model;
    const pricesOf = ({ model, prices }: Recorded): Prices | undefined =>
      names(model).prices ?? options.prices ?? prices;
    const isUsual = options.strategies === undefined && policy === undefined;
    const suits = (one: StrategyConfig, recorded: Recorded): boolean =>
      suitsModel(one, recorded.model) && !isStray(one, recorded.model) && (!isUsual || fitsPool(one, recorded));
    const configsOn = (recorded: Recorded): StrategyConfig[] =>
      all.filter((one) => one.strategy === baseline || suits(one, recorded));
    checkPools(recordings, all);
    const withRows = recordings.filter((recorded) => configsOn(recorded).some(({ shown }) => shown));
    const jobs = withRows.map((recorded) => {
      const { file, model, dataset, scorer, scorerName, verifier } = recorded;
      const prices = pricesOf(recorded);
      const configs = configsOn(recorded);
      checkSizes(recorded, configs);
      const others = otherPools(recorded, recordings, configs);
      const ids = sharedIds(recorded, [...others.values(), ...(match ? [match.poolFor(recorded)] : [])], notes);
      const unpriced = [...others.values()].find((other) => !pricesOf(other) !== !prices);
      if (unpriced)
        throw noPrices(
          [prices ? unpriced.model : model],
          "A strategy that calls several models is billed by each one's prices",
        );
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
        configs.map((one) => one.key),
        ...(verifier === undefined ? [] : [verifier]),
        ...[...others.values()].map((other) => resolve(other.file.path)),
        ...(match ? [resolve(match.poolFor(recorded).file.path), match.config.key, match.measure] : []),
      ]);
      const strategies = configs.map((one) => listed(onModel(one, billsEachRequest, held)));
      const setup = replaySetupOf(file.model, options, configs, names);
      const cell: Cell = { model, dataset, reference: false, prices, scorer: scorerName, pool, key, strategies, ids };
      return { recorded, configs, others, table: new Tabulation({ ...cell, setup }) };
    });
    const tables = jobs.map(({ table }) => table);
    const [cells, warnings] = [tables.map(({ cell }) => cell), [...notes, ...aboutPools, ...(match?.notes ?? [])]];
    const evaluation: Evaluation = {
      match: match && pick(match, ["model", "strategy", "measure"]),
      cells,
      baseline,
      margin,
      shuffles,
      limit,
      rules: ANSWER_RULES,
      warnings,
    };

    const replayAll = async (folder?: RunFolder): Promise<Summary> => {
      const cache = folder?.cache ?? new ResultCache();
      const counter = new Counter(sum(cells.map(({ ids }) => ids.length)), options.onEvent);
      await folder?.begin(evaluation);
      for (const { recorded, configs, others, table } of jobs) {
        await concurrently(table.cell.ids, 1, signal, async (id) => {
          const { pool, question, marks, replayer } = questionIn(recorded, id, options, { grader, cache });
          const replayerOf = ([name, other]: [string, Recorded]): [string, Replayer] => [
            name,
            questionIn(other, id, options, { grader, cache }).replayer(shuffles, { prices: pricesOf(other) }),
          ];
          const reference = match && questionIn(match.poolFor(recorded), id, options, { grader, cache }).replayer(1);
          const measured = await measureQuestion({
            match: reference && {
              measure: match.measure,
              reference: await replayedReference(match.config, reference),
              task: reference.task,
              ownKey: recorded.model === match.model ? match.config.key : undefined,
            },
            ...{ key: table.cell.key, question, configs, marks, timing: pool.timing, prices: table.cell.prices },
            cutsAreCostly: pool.samples[0]?.series.characters !== undefined,
            // The figures by label count the shown answers too.
            show: folder !== undefined || table.columns.some(({ answers }) => answers.isCounting),
            replayer: async () => replayer(shuffles, { others: new Map([...others].map(replayerOf)) }),
          });
          folder?.add(measured);
          table.add(measured);
          counter.question(true);
        });
      }
      const summary = summarise(evaluation, tables, sources);
      await finish(summary);
      return summary;
    };
    return out === undefined ? replayAll() : withRunFolder(out, { replay: true }, signal, replayAll);
  });
}
