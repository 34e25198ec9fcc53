/** A recorded sample. docs/formats.md describes how pools store it. */
import type { SignalSettings } from "../branch.js";
import { SIGNAL_DEFAULTS } from "../measures.js";
import type { SignalName } from "../model.js";
import type { StoredRating } from "./rating.js";

/** The answer that was forced from a sample after its first `at` tokens. */
export interface InterimAnswer {
  at: number;
  answer: string | null;
  text?: string | undefined;
  /** Generated for that answer. Absent where the recording did not count them. */
  tokens?: number | undefined;
  /** Appended to force it. */
  cueTokens?: number | undefined;
}

export interface Sample {
  answer: string | null;
  text?: string | undefined;
  /** A forced answer included. */
  tokens: number;
  /** A `failed` one was lost to an outage. It is never stored. */
  finish: "finished" | "cut-off" | "failed";
  /** Up to and with the thought's closing delimiter. */
  thinkingTokens?: number | undefined;
  /** Present when it met its limit and was made to answer. */
  forcedTokens?: number | undefined;
  cueTokens?: number | undefined;
  /** What the model wrote before any forced answer, thought included, where that is not `text`. */
  written?: string | undefined;
  scores: Record<string, number>;
  /** One number a token, from the first: signals, `characters` (of `written`) and `ids`. */
  series: Record<string, number[]>;
  /** The interim answers, under the name that pools store them by. */
  probes: InterimAnswer[];
  ratings?: StoredRating[] | undefined;
}

export const reasoningTokens = (sample: Omit<Sample, "answer">): number => sample.tokens - (sample.forcedTokens ?? 0);

/** A signal that was measured with other than the usual settings has them in its name. */
export function seriesName(signal: SignalName, settings: SignalSettings = {}): string {
  const { g = SIGNAL_DEFAULTS.g, rho = SIGNAL_DEFAULTS.rho, k = SIGNAL_DEFAULTS.k } = settings;
  if (signal === "deep" && (g !== SIGNAL_DEFAULTS.g || rho !== SIGNAL_DEFAULTS.rho)) return `deep:g=${g},rho=${rho}`;
  return signal === "topConfidence" && k !== SIGNAL_DEFAULTS.k ? `topConfidence:k=${k}` : signal;
}

/** Undefined where the recording does not say where its tokens end. */
export function writtenUpTo({ series, written, text }: Omit<Sample, "answer">, tokens: number): string | undefined {
  const characters = series.characters?.slice(0, tokens).reduce((sum, count) => sum + count, 0);
  return characters === undefined ? undefined : (written ?? text ?? "").slice(0, characters);
}

/** The mean of a series over a sample's first tokens; undefined where it does not reach that far. */
export function seriesMean(sample: Sample, name: string, tokens: number): number | undefined {
  const values = sample.series[name];
  if (values === undefined || values.length < tokens || tokens === 0) return undefined;
  let sum = 0;
  for (let index = 0; index < tokens; index++) sum += values[index] as number;
  return sum / tokens;
}
