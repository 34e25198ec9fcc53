/** Makes what one question's pool lacks for the strategies, and gives its replayer. */
import { messageOf } from "../../core/errors.js";
import type { Contender } from "../contenders.js";
import { isPassing } from "../failures.js";
import { Replayer, type ReplaySettings } from "../measure/replayer.js";
import { needsOf, waysOf } from "./needs.js";
import type { Pool } from "./pool.js";
import type { Rater } from "./rater.js";
import type { Recorder } from "./recorder.js";

export interface Filling {
  pool: Pool;
  recorder: Recorder;
  rater: Rater;
  contenders: readonly Contender[];
  isRemote: boolean;
}

const ifPassing = (error: unknown): unknown => (isPassing(error) ? error : Promise.reject(error));

export async function replayerFor(
  { pool, recorder, rater, contenders, isRemote }: Filling,
  settings: Omit<ReplaySettings, "size" | "exact">,
): Promise<Replayer> {
  const needs = needsOf(contenders, isRemote);
  /** Gives the verifier's failure, since the strategies that need none do not fail with it. */
  const fill = async (count: number): Promise<unknown> => {
    await recorder.addSamples(count, needs);
    for (const need of needs) await recorder.addSignals(count, need);
    return rater
      .addRatings(count, waysOf(contenders), recorder.made)
      .catch(ifPassing)
      .finally(() => recorder.made.clear());
  };
  const size = Math.max(...contenders.map(({ draws }) => draws));
  const verifierFailure = await fill(size);

  const cutting = contenders.filter(({ cuts, draws }) => cuts && draws > 0);
  for (;;) {
    const ready = new Replayer(pool, { ...settings, exact: false, size, verifierFailure });
    if (verifierFailure) ready.warnings.add(`Some samples have no verifier's score. ${messageOf(verifierFailure)}`);
    const cuts = await ready.missingCuts(cutting);
    if (cuts.length === 0) return ready;
    await recorder.addProbes(cuts);
  }
}
