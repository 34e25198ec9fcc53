/** Makes what one question's pool lacks for the strategies, and gives its replayer. */

import { messageOf, UpstreamError } from "../../support/errors.js";
import { isTemporary } from "../execute/failures.js";
import type { QuestionRunner } from "../execute/question-runner.js";
import { Replayer, type ReplaySettings } from "../measure/replayer.js";
import { maxDraws, type StrategyConfig } from "../plan/sweep.js";
import { seriesNeededBy, waysOf } from "./needs.js";
import type { Pool } from "./pool.js";
import type { PoolFile } from "./pool-file.js";
import { Rater } from "./rater.js";
import { Recorder } from "./recorder.js";

/** A pool grows by a quarter, and by at least four samples, so that they share a batch. */
const grown = (size: number): number => size + Math.max(4, Math.floor(size / 4));

const ifTemporary = (error: unknown): unknown => (isTemporary(error) ? error : Promise.reject(error));

export async function replayerFor(
  runner: QuestionRunner,
  file: PoolFile,
  pool: Pool,
  configs: readonly StrategyConfig[],
  settings: Omit<ReplaySettings, "size" | "exact">,
): Promise<Replayer> {
  const [recorder, rater] = [new Recorder(runner, file, pool), new Rater(runner, file, pool)];
  const needs = seriesNeededBy(configs, runner.underTest.isRemote);
  /** A verifier's failure is returned, not thrown, so that the strategies without a verifier still run. */
  const fill = async (count: number): Promise<unknown> => {
    await recorder.addSamples(count, needs);
    for (const need of needs) await recorder.addSignals(count, need);
    return rater
      .addRatings(count, waysOf(configs), recorder.made)
      .catch(ifTemporary)
      .finally(() => recorder.made.clear());
  };
  const size = Math.max(...configs.map(({ draws }) => draws));
  const verifierFailure = await fill(size);

  const elastic = configs.filter(({ chosen, draws }) => chosen.elastic && draws > 0);
  const most = Math.max(size, ...elastic.map((one) => maxDraws(one, pool.billsEachRequest)));
  if (most > size || pool.shuffled !== undefined) recorder.noteShuffled(size);
  const cutting = configs.filter(({ cuts, draws }) => cuts && draws > 0);
  let held = size;
  let growthFailure: unknown;
  const grow = async (count: number): Promise<void> => {
    const failure = await fill(count);
    if (failure && !verifierFailure) throw failure;
    if (!pool.samples.slice(held, count).some(Boolean))
      throw new UpstreamError(502, "No further sample could be made.");
    held = count;
  };
  for (;;) {
    const ready = new Replayer(pool, { ...settings, exact: false, size, held, verifierFailure, growthFailure });
    if (verifierFailure) ready.warnings.add(`Some samples have no verifier's score. ${messageOf(verifierFailure)}`);
    const cuts = await ready.missingCuts(cutting);
    if (cuts.length > 0) await recorder.addInterimAnswers(cuts);
    else if (held === most || growthFailure || !(await ready.runsOut(elastic))) return ready;
    else growthFailure = await grow(Math.min(most, grown(held))).catch(ifTemporary);
  }
}
