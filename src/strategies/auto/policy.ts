/** The numbers that `auto` decides by. `tune` fits them; docs/auto.md says where the defaults come from. */

export const POLICY_SIGNALS = [
  "thoughtLength",
  "replyLength",
  "selfCertainty",
  "deepThinkingRatio",
  "verifier",
] as const;
export type Signal = (typeof POLICY_SIGNALS)[number];

export const CLUES = ["base", "lead", "share", "length", "selfCertainty", "verifier"] as const;
export type Clue = (typeof CLUES)[number];

/** The largest weight of a signal or a clue, either way. */
export const MAX_COEFFICIENT = 20;

/** What a policy's confidence holds for. */
export interface TunedOn {
  /** Empty where the pools named none. */
  models: string[];
  /** Absent in version 1. */
  tasks?: string[];
}

/** JSON leaves a symbol out, so the stored keys that hash a policy depend on its numbers alone. */
export const TUNED_ON = Symbol("tunedOn");

/**
 * How a policy's confidence bears on a run. `tuned`: it is of this model and task. `unconfirmed`: it may be, so it is
 * used but not called calibrated. `untuned`: it is not, so the default one is used.
 */
export type Fit = "tuned" | "unconfirmed" | "untuned";

export interface Policy {
  /** For a spec that gives none. */
  effort: number;
  /** The most samples, for a spec that gives no number. */
  samples: number;
  /** What one unit of each signal adds to the logarithm of a vote's weight. */
  weights: Record<Signal, number>;
  /** Whether to pay for the lens, on a model that has one, to learn each sample's deep-thinking ratio. */
  readsLayers: boolean;
  /** What one unit of each clue adds to the log-odds that the answer is right. */
  confidence: Record<Clue, number>;
  /** The values at which the clues `length` and `selfCertainty` are 0. */
  usual: { tokens: number; selfCertainty: number };
  [TUNED_ON]?: TunedOn;
}

/**
 * It holds no token scale: lengths count only against the other samples of the same question. `confidence` is what
 * bench/confidence.js fits.
 */
export const DEFAULT_POLICY: Policy = {
  effort: 0.5,
  samples: 64,
  weights: { thoughtLength: -0.4, replyLength: 0, selfCertainty: 0.5, deepThinkingRatio: 0.2, verifier: 1 },
  readsLayers: false,
  confidence: { base: -1.51, lead: 1.15, share: 0.9, length: 0, selfCertainty: 0, verifier: 0 },
  usual: { tokens: 1, selfCertainty: 0 },
};

/** In place of the default policy's `samples` on a server, where each sample is billed the prompt again. */
export const DEFAULT_REMOTE_SAMPLES = 16;

/** At this price one sample is all that pays. */
const HIGHEST_PRICE = 0.008;
const PRICE_RANGE = 400;

/** What a sample must add to the chance of a right answer to be bought. */
export const priceOf = (effort: number): number => HIGHEST_PRICE * PRICE_RANGE ** -effort;
