/** Expands the strategy specs of an evaluation into configurations, and says which are replayed and which run live. */

import type { Strategy } from "../../runtime/branch.js";
import { strategyUnder } from "../../session/defaults.js";
import { chooseStrategy } from "../../session/session.js";
import type { Policy } from "../../strategies/auto/policy.js";
import { stageName } from "../../strategies/cascade/stages.js";
import {
  budgetOf,
  type ChosenStrategy,
  Conflict,
  DEFAULT_DRAFTER,
  modelsCalledBy,
  mostSamplesOn,
  partsOf,
} from "../../strategies/spec.js";
import { digest } from "../../support/digest.js";
import { InputError, messageOf } from "../../support/errors.js";
import { quote } from "../../support/suggest.js";
import { functionSuffix } from "../../verifiers/identity.js";
import { EVAL_DEFAULTS } from "../option-rows.js";
import type { Listed } from "../store/records.js";

const DEFAULT_STRATEGIES = ["single", "cons@4,8", "adaptive@8", "auto"];
/** What `eval` samples of every question for a bare `auto`, unless another strategy needs more. */
const DEFAULT_POOL = 16;
const MAX_CONFIGS = 500;
/** The row that the budgets are compared with. No spec can have this name. */
export const UNCONSTRAINED = "(unconstrained)";

/** The one sample from which every correction starts, and so their baseline. */
export const DRAFT = "draft";

export interface StrategyConfig extends Listed {
  chosen: ChosenStrategy;
  /** The same for specs that differ only in spelling. */
  key: string;
  /** How many pool samples it needs, or 0 if it runs live. A bare `auto` may take more: see `maxDraws`. */
  draws: number;
  /** It cuts samples short, and each cut needs an answer forced from the model. */
  cuts: boolean;
}

function powersOfTwo(from: number, to: number): number[] {
  return Array.from({ length: 31 }, (_, power) => 2 ** power).filter((n) => n >= from && n <= to);
}

/** `cons@1..4` gives `cons@1`, `cons@2` and `cons@4`. The rest of the spec stays as typed. */
export function expandSweep(typed: string): string[] {
  const [first = "", ...rest] = typed.split("+");
  return rest.reduce((specs, part) => {
    const swept = specs.flatMap((spec) => expandPart(part).map((next) => `${spec}+${next}`));
    if (swept.length > MAX_CONFIGS) throw tooMany();
    return swept;
  }, expandPart(first));
}

const tooMany = (): InputError =>
  new InputError("bad-option", `There are over ${MAX_CONFIGS} strategies. Sweep fewer sizes.`);

function expandPart(typed: string): string[] {
  const [, name, sizes, options = ""] = /^([^@:]*)@([^:]*)(:.*)?$/s.exec(typed.trim()) ?? [];
  if (sizes === undefined) return [typed.trim()];
  return sizes
    .split(",")
    .flatMap((size) => {
      const [, from, to] = /^\s*(\d+)\s*\.\.\s*(\d+)\s*$/.exec(size) ?? [];
      if (to === undefined) return [size.trim()];
      const swept = powersOfTwo(Number(from), Number(to)).map(String);
      if (swept.length > 0) return swept;
      throw new InputError(
        "bad-option",
        `${quote(size)} holds no power of two. Write a range like 1..16, or a list like 3,6.`,
      );
    })
    .map((size) => `${name}@${size}${options}`);
}

/** The same for specs that differ only in spelling. */
export function keyOf({ definition, options, drafter, policy, elastic }: ChosenStrategy): string {
  return digest([
    definition?.name,
    options,
    ...(drafter ? [keyOf(drafter)] : []),
    ...(policy ? [policy, elastic] : []),
  ]);
}

/** With `allLive`, a limit on the whole question decides what each sample gets, so no pool can stand in. */
export function configOf(strategy: string | Strategy, allLive: boolean, policy?: Policy): StrategyConfig {
  if (typeof strategy === "string" && strategy.toLowerCase() === DRAFT) {
    return { ...configOf(DEFAULT_DRAFTER, true), strategy: DRAFT, method: DRAFT, key: digest([DRAFT]) };
  }
  const chosen = chooseStrategy(strategy, policy);
  const { definition, options, needs } = chosen;
  const label = typeof strategy === "string" ? strategy : chosen.spec;
  const n = (options.n ?? 1) as number;
  const selective = definition?.selective ?? chosen.drafter !== undefined;
  const method = label.replace(/@[^:+]*(?=[^+]*$)/, "");
  return {
    ...{ strategy: label, method, n, family: definition?.family ?? "selection" },
    ...{ shown: true, oracle: definition?.mark !== undefined, selective, chosen },
    key: definition ? keyOf(chosen) : digest([label, String(strategy)]) + functionSuffix(strategy),
    stageNames: chosen.stages?.map(stageName),
    // A cascade may name all of its models, and is still replayed on one's pool.
    draws: allLive || needs.isLive ? 0 : Math.max(1, needs.samples),
    cuts: budgetOf(chosen) !== undefined,
  };
}

/** A sweep skips, with a note, the sizes that its options rule out. */
function configsOf(typed: string, allLive: boolean, policy: Policy | undefined, notes: string[]): StrategyConfig[] {
  const failures: unknown[] = [];
  const configs = expandSweep(typed).flatMap((spec) => {
    try {
      return configOf(spec, allLive, policy);
    } catch (error) {
      // A size that is wrong in itself is a slip, not a gap in a sweep.
      if (!(error instanceof Conflict)) throw error;
      failures.push(error);
      notes.push(`${spec} was skipped: ${messageOf(error)}`);
      return [];
    }
  });
  if (configs.length === 0) throw failures[0];
  return configs;
}

export interface Sweep {
  /** Those that were asked for, then any that are run only to compare with. */
  configs: StrategyConfig[];
  baseline: string;
  notes: string[];
}

/** Those that the user named, without any that are run only to compare with. */
export function askedConfigs(
  strategies: readonly (string | Strategy)[],
  allLive: boolean,
  policy: Policy | undefined,
  notes: string[] = [],
): StrategyConfig[] {
  return [...new Set(strategies)]
    .flatMap((one) => (typeof one === "string" ? configsOf(one, allLive, policy, notes) : configOf(one, allLive)))
    .filter(
      ({ strategy, key }, index, all) =>
        all.findIndex((other) => other.strategy === strategy && other.key === key) === index,
    );
}

export function planSweep(
  asked: readonly (string | Strategy)[] | undefined,
  typedBaseline: string | undefined = undefined,
  { allLive = false, vote = EVAL_DEFAULTS.vote, policy }: { allLive?: boolean; vote?: number; policy?: Policy } = {},
): Sweep {
  const notes: string[] = [];
  const strategies =
    asked ?? (policy?.cascade ? [policy.cascade.stages.at(-1)?.strategy as string, "cascade"] : DEFAULT_STRATEGIES);
  const configs = askedConfigs(strategies, allLive, policy, notes);
  if (configs.length > MAX_CONFIGS) throw tooMany();
  if (new Set(configs.map(({ strategy }) => strategy)).size < configs.length) {
    throw new InputError("bad-option", "Two strategy functions have the same name. Name them apart.");
  }
  const [first] = configs as [StrategyConfig];
  const pooled = configs.filter(({ draws }) => draws > 0);
  const corrects = configs.some(({ family }) => family === "correction");
  const include = (wanted: StrategyConfig): StrategyConfig => {
    const found = configs.find(({ key }) => key === wanted.key) ?? { ...wanted, shown: false };
    if (!configs.includes(found)) configs.push(found);
    return found;
  };
  const named = typedBaseline?.trim() ?? (corrects ? DRAFT : pooled.length > 0 ? "single" : undefined);
  const baseline = include(named === undefined ? first : configOf(named, allLive, policy));
  if (corrects) include(configOf(DRAFT, allLive));
  if (corrects && !allLive && vote > Math.max(0, ...pooled.map(({ draws }) => draws))) {
    include(configOf(`cons@${vote}`, false));
  }
  if (configs.some(({ family }) => family === "budget")) {
    // It takes the same samples as the budgets do, so that they differ by the cut alone.
    configs.push({ ...configOf("single", allLive), strategy: UNCONSTRAINED, shown: false, cuts: true });
  }
  if (policy && !configs.some(({ chosen }) => partsOf(chosen)[0].policy === policy)) {
    const problem = `The policy is for ${strategyUnder(policy)}, which is not among the strategies.`;
    throw new InputError("bad-option", `${problem} Add it.`);
  }
  return { configs, baseline: baseline.strategy, notes };
}

/** Sets a bare `auto`'s `n` to its limit on a local or remote model, or to the pool's `samples` if that is lower. */
export function onModel(config: StrategyConfig, isRemote: boolean, samples = Number.POSITIVE_INFINITY): StrategyConfig {
  if (!config.chosen.elastic) return config;
  const n = Math.min(samples, mostSamplesOn(config.chosen, isRemote));
  return { ...config, n, draws: Math.min(config.draws, n) };
}

/** Caps the samples made up front for a bare `auto`, which uses far fewer than its limit. The pool grows on demand. */
export function withFirstPool(sweep: Sweep, least = DEFAULT_POOL): Sweep {
  const size = Math.max(least, ...sweep.configs.map(({ chosen, draws }) => (chosen.elastic ? 0 : draws)));
  return { ...sweep, configs: sweep.configs.map((one) => ({ ...one, draws: Math.min(one.draws, size) })) };
}

/** The most samples that it may take from a pool, once that has grown for a bare `auto`. */
export function maxDraws({ chosen, draws }: StrategyConfig, isRemote = false): number {
  return chosen.elastic && draws > 0 ? mostSamplesOn(chosen, isRemote) : draws;
}

/** A strategy that hands over to a model has no row on that model itself, and a cascade only on its last one. */
export function suitsModel({ chosen }: StrategyConfig, model: string): boolean {
  const reference = chosen.stages?.at(-1)?.model;
  return reference === undefined ? !modelsCalledBy(chosen).includes(model) : reference === model;
}

/** How many samples it generates at once. */
export function widthOf({ needs }: ChosenStrategy): number {
  return needs.width ?? needs.samples;
}

/** What a run folder keeps of a strategy configuration. */
export function listed(config: StrategyConfig): Listed {
  const { strategy, method, n, family, shown, oracle, selective, stageNames, chosen } = config;
  const corrected = chosen.policy && chosen.definition?.correctsLabels;
  return { strategy, method, n, family, shown, oracle, selective, stageNames, corrected };
}
