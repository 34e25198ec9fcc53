/** Which signals a pool must hold, and how far, for a set of strategies. */
import type { ExtendOptions, ScoreOptions } from "../../runtime/branch.js";
import { reasoningTokens, type Sample, seriesName } from "../../runtime/replay/sample.js";
import { DEEP_PREFIX } from "../../strategies/auto/observer.js";
import { DEFAULT_RATING, type RatingOptions, scoreOptionsOf } from "../../strategies/search/options.js";
import { verifierWish } from "../../strategies/spec.js";
import type { StrategyConfig } from "../plan/sweep.js";

export interface Need {
  series: string;
  signal: "deep" | "topConfidence" | "selfCertainty";
  measure: Pick<ExtendOptions, "signals" | "signalSettings">;
  /** From each sample's start. */
  tokens: number;
}

/** An embedded model's self-certainty and logprobs cost nothing, and are always recorded. */
export function needsOf(contenders: readonly StrategyConfig[], isRemote: boolean): Need[] {
  const costly: Need["signal"][] = ["deep", "topConfidence", ...(isRemote ? (["selfCertainty"] as const) : [])];
  const needs = new Map<string, Need>();
  for (const { chosen, draws } of contenders) {
    const readsLayers = chosen.policy?.readsLayers === true && !isRemote;
    const signal = readsLayers ? "deep" : costly.find((name) => chosen.definition?.needs?.includes(name));
    if (draws === 0 || !signal) continue;
    const {
      g,
      rho,
      k,
      prefix = readsLayers ? DEEP_PREFIX : Number.POSITIVE_INFINITY,
    } = chosen.options as Record<string, number | undefined>;
    const signalSettings = signal === "deep" ? { g, rho } : signal === "topConfidence" ? { k } : {};
    const series = seriesName(signal, signalSettings);
    const tokens = Math.max(prefix, needs.get(series)?.tokens ?? 0);
    needs.set(series, { series, signal, measure: { signals: [signal], signalSettings }, tokens });
  }
  return [...needs.values()];
}

/** How the pooled strategies use a verifier; with none, the usual way. The first is the one whose AUC is given. */
export function ratingsOf(contenders: readonly StrategyConfig[]): [RatingOptions, ...RatingOptions[]] {
  const [first = DEFAULT_RATING, ...rest] = contenders
    .filter(({ chosen, draws }) => draws > 0 && verifierWish(chosen) !== "never")
    .sort((a, b) => Number(a.chosen.policy !== undefined) - Number(b.chosen.policy !== undefined))
    .map(({ chosen }) => ({ ...DEFAULT_RATING, ...chosen.options }));
  return [first, ...rest];
}

/** The different ways in which each sample must be cut into steps and scored. */
export function waysOf(contenders: readonly StrategyConfig[]): ScoreOptions[] {
  const ways = ratingsOf(contenders).map(scoreOptionsOf);
  return [...new Map(ways.map((way) => [JSON.stringify(way), way])).values()];
}

/** A server measures nothing on its end of text, or on the tokens of a hidden thought. */
export function lacks(sample: Omit<Sample, "answer">, { series, tokens }: Need, isRemote = false): boolean {
  const values = sample.series[series];
  if (!isRemote) return (values?.length ?? 0) < Math.min(tokens, reasoningTokens(sample));
  return !values || (Number.isFinite(tokens) && values.length < Math.min(tokens, reasoningTokens(sample) - 1));
}
