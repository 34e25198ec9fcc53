/** Which signals a pool must hold, and how far, for a set of strategies. */

import type { ExtendOptions, ScoreOptions } from "../../runtime/branch.js";
import { reasoningTokens, type Sample, seriesName } from "../../runtime/replay/sample.js";
import type { SignalNeed } from "../../strategies/needs.js";
import { DEFAULT_RATING, type RatingOptions, scoreOptionsOf } from "../../strategies/search/aggregate.js";
import type { StrategyConfig } from "../plan/sweep.js";

export interface SeriesNeed {
  series: string;
  signal: SignalNeed["name"];
  measure: Pick<ExtendOptions, "signals" | "signalSettings">;
  /** From each sample's start. */
  tokens: number;
}

/** An embedded model's self-certainty and logprobs cost nothing, and are always recorded. */
export function seriesNeededBy(configs: readonly StrategyConfig[], isRemote: boolean): SeriesNeed[] {
  const needed = new Map<string, SeriesNeed>();
  for (const { chosen, draws } of configs) {
    const need = chosen.needs.signal;
    if (draws === 0 || !need || (isRemote ? need.isOptional : need.name === "selfCertainty")) continue;
    const { name: signal, settings: signalSettings = {} } = need;
    const series = seriesName(signal, signalSettings);
    const tokens = Math.max(need.tokens ?? Number.POSITIVE_INFINITY, needed.get(series)?.tokens ?? 0);
    needed.set(series, { series, signal, measure: { signals: [signal], signalSettings }, tokens });
  }
  return [...needed.values()];
}

/** How the pooled strategies use a verifier; with none, the usual way. The first is the one whose AUC is given. */
export function ratingsOf(configs: readonly StrategyConfig[]): [RatingOptions, ...RatingOptions[]] {
  const [first = DEFAULT_RATING, ...rest] = configs
    .flatMap(({ chosen, draws }) => (draws > 0 && chosen.needs.verifier) || [])
    .sort((a, b) => Number(a.isOptional ?? false) - Number(b.isOptional ?? false))
    .map(({ rating = DEFAULT_RATING }) => rating);
  return [first, ...rest];
}

/** The different ways in which each sample must be cut into steps and scored. */
export function waysOf(configs: readonly StrategyConfig[]): ScoreOptions[] {
  const ways = ratingsOf(configs).map(scoreOptionsOf);
  return [...new Map(ways.map((way) => [JSON.stringify(way), way])).values()];
}

/** A server measures nothing on its end of text, or on the tokens of a hidden thought. */
export function lacks(sample: Omit<Sample, "answer">, { series, tokens }: SeriesNeed, isRemote = false): boolean {
  const values = sample.series[series];
  if (!isRemote) return (values?.length ?? 0) < Math.min(tokens, reasoningTokens(sample));
  return !values || (Number.isFinite(tokens) && values.length < Math.min(tokens, reasoningTokens(sample) - 1));
}
