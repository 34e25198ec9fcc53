/** What `--match` makes of an evaluation: which strategies run on which model, and what ranks them. */

import type { Dataset } from "../../datasets/dataset.js";
import { isSentAsIs } from "../../datasets/posed.js";
import type { NamedModel } from "../../session/named-model.js";
import { policyOf } from "../../session/policy-file.js";
import type { Policy } from "../../strategies/auto/policy.js";
import { badOption, checking } from "../../support/errors.js";
import { quote } from "../../support/suggest.js";
import type { EvaluateOptions } from "../option-rows.js";
import type { Match } from "../results/summary.js";
import { referenceOf } from "./reference.js";
import { askedConfigs, configOf, expandSweep, type StrategyConfig } from "./sweep.js";

/** What holds of a dataset before `--limit` and `--shard`, so that every part of it is run alike. */
export interface WholeDataset {
  questions: number;
  golds: number;
  /** Most questions name their choices. On the others, `direct` would be one more plain call to pay for. */
  hasChoices: boolean;
  /** Some question is sent with no instruction of ours. */
  asIs: boolean;
}

export interface EvalDataset extends Dataset {
  whole: WholeDataset;
}

export function wholeOf({ questions }: Dataset): WholeDataset {
  return {
    questions: questions.length,
    golds: questions.filter(({ answer }) => answer !== "").length,
    hasChoices: 2 * questions.filter((one) => one.format?.choices && !isSentAsIs(one)).length > questions.length,
    asIs: questions.some(isSentAsIs),
  };
}

type Strategies = NonNullable<EvaluateOptions["strategies"]>;

export interface MatchPlan extends Match {
  /** Of the reference's `StrategyConfig`. */
  key: string;
  /** Those of all the models together. */
  strategies: Strategies;
  runsOn(config: StrategyConfig, model: string, dataset: EvalDataset): boolean;
  /** To be read before anything is spent. */
  notes: string[];
}

const ON_OTHER_MODELS = ["single", "cons@2"];

/** They cost nothing, since they take the reference's own samples. */
function smallerVotes({ chosen, draws }: StrategyConfig): string[] {
  if (draws < 2) return [];
  return ["single", ...(draws > 2 ? expandSweep(`cons@2..${chosen.elastic ? 2 : draws - 1}`) : [])];
}

export function referenceConfig(strategy: string, policy: Policy | undefined): StrategyConfig {
  const config = checking("match", () => configOf(strategy, false, policy));
  if (!config.oracle) return config;
  throw badOption("match", `${strategy} chooses no answer, so it cannot be the reference. Use cons.`);
}

export function partlyGraded({
  name,
  whole,
}: {
  name: string;
  whole: Pick<WholeDataset, "questions" | "golds">;
}): string[] {
  if (whole.golds === 0 || whole.golds === whole.questions) return [];
  return [
    `${name}: Only ${whole.golds} of ${whole.questions} questions have a gold answer, so agreement ranks the rows.`,
  ];
}

function unpriced(models: readonly NamedModel[], options: EvaluateOptions): string[] {
  const names = models.filter(({ prices = options.prices }) => !prices).map(({ name }) => quote(name));
  if (models.length === 1 || names.length === 0) return [];
  const fix = "They can be added to thinkfold.json after this run.";
  return [`To choose among models, tune needs prices, and there are none for ${names.join(", ")}. ${fix}`];
}

/** The strategies of the reference's model that take some of the very samples that the reference does. */
export function sharingSamples(
  configs: readonly StrategyConfig[],
  { model, key }: Pick<MatchPlan, "model" | "key">,
): string[] {
  const pooled = configs.filter(({ draws, shown }) => draws > 0 && shown);
  const others = pooled.filter((one) => one.key !== key).map(({ strategy }) => strategy);
  if (others.length === 0 || others.length === pooled.length) return [];
  return [
    `On ${model}, the samples of ${others.join(", ")} are partly the reference's own, which raises their agreement.`,
  ];
}

/** `models` leaves out those that are only run greedily. */
export function planMatch(
  text: string,
  options: EvaluateOptions,
  models: readonly NamedModel[],
  datasets: readonly EvalDataset[],
): MatchPlan {
  const policy = policyOf(options.policy);
  const { strategies: given = policy?.cascade && ["cascade"], thinking, baseline } = options;
  const names = models.map(({ name }) => name);
  const { model, strategy: spec } = referenceOf(text, names);
  const asked = given ? askedConfigs(given, false, policy) : [];
  const named = referenceConfig(spec, policy);
  const reference = asked.find(({ key }) => key === named.key) ?? named;

  /** What runs on a model besides `given`. */
  const addedOn = (name: string, hasChoices: boolean): string[] => {
    const own = name === model && reference === named ? [spec] : [];
    if (given) return own;
    const votes = name === model ? smallerVotes(reference) : ON_OTHER_MODELS;
    return [...votes, ...(hasChoices ? ["direct"] : []), ...(thinking ? ["no-think"] : []), ...own];
  };
  const hasChoices = datasets.some(({ whole }) => whole.hasChoices);
  const added = names.flatMap((name) => addedOn(name, hasChoices));
  return {
    ...{ model, strategy: reference.strategy, key: reference.key },
    measure: datasets.every(({ whole }) => whole.golds === whole.questions) ? "accuracy" : "agreement",
    strategies: [...(given ?? []), ...added],
    runsOn: ({ strategy, shown, key }, name, dataset) =>
      addedOn(name, dataset.whole.hasChoices).includes(strategy) ||
      asked.some((one) => one.key === key) ||
      strategy === baseline?.trim() ||
      // The baseline, and whatever else is run only for the given strategies to be compared with.
      (given !== undefined && (!shown || (strategy === "single" && asked.some(({ draws }) => draws > 0)))),
    notes: [...unpriced(models, options), ...datasets.flatMap(partlyGraded)],
  };
}
