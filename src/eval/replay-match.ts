/** `replay --match`: the reference is a strategy on one of the pools. */

import type { Policy } from "../strategies/auto/policy.js";
import { modelsCalledBy } from "../strategies/spec.js";
import { badOption } from "../support/errors.js";
import { quote } from "../support/suggest.js";
import type { ReplayOptions } from "./option-rows.js";
import { partlyGraded, referenceConfig } from "./plan/match.js";
import { referenceOf } from "./plan/reference.js";
import { askedConfigs, type StrategyConfig } from "./plan/sweep.js";
import type { Recorded } from "./pools/recorded.js";
import type { Match } from "./results/summary.js";

export interface ReplayMatch extends Match {
  config: StrategyConfig;
  /** Those that were asked for, and the reference. */
  strategies: ReplayOptions["strategies"];
  /** The reference was not asked for, so it has a row on its own pool only. */
  isAdded: boolean;
  poolFor(recorded: Recorded): Recorded;
  notes: string[];
}

export function replayMatch(
  text: string,
  recordings: readonly Recorded[],
  given: ReplayOptions["strategies"] = ["single"],
  policy: Policy | undefined = undefined,
): ReplayMatch {
  const { model, strategy } = referenceOf(text, [...new Set(recordings.map((one) => one.model))]);
  const named = referenceConfig(strategy, policy);
  if (modelsCalledBy(named.chosen).length > 0) {
    throw badOption("match", `${strategy} calls other models, so it cannot be a replay's reference. Use cons.`);
  }
  const config = askedConfigs(given, false, policy).find(({ key }) => key === named.key) ?? named;
  const datasets = recordings.map(({ dataset: name, file, ids }) => {
    const golds = ids.filter((id) => file.questions.get(id)?.hasGold).length;
    return { name, whole: { questions: ids.length, golds } };
  });
  return {
    ...{ model, strategy: config.strategy, config, isAdded: config === named },
    measure: datasets.every(({ whole }) => whole.golds === whole.questions) ? "accuracy" : "agreement",
    strategies: config === named ? [...given, strategy] : given,
    poolFor({ dataset }) {
      const found = recordings.find((one) => one.model === model && one.dataset === dataset);
      if (found) return found;
      throw badOption("match", `The reference ${quote(model)} has no pool of ${quote(dataset)}. Add its pool.`);
    },
    notes: [...new Set(datasets.flatMap(partlyGraded))],
  };
}
