/** The numbers that `auto` decides by. `tune` fits them; docs/auto.md says where the defaults come from. */

import type { Cascade } from "../cascade/stages.js";
import type { LabelCorrection } from "../labels/correction.js";

export const POLICY_SIGNALS = [
  "thoughtLength",
  "replyLength",
  "selfCertainty",
  "deepThinkingRatio",
  "verifier",
] as const;
export type Signal = (typeof POLICY_SIGNALS)[number];

export const CONFIDENCE_FEATURES = ["base", "lead", "share", "length", "selfCertainty", "verifier"] as const;
export type ConfidenceFeature = (typeof CONFIDENCE_FEATURES)[number];

/** The largest absolute coefficient of a signal or a confidence feature. */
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
 * Whether a policy was tuned for this run's model and task. `tuned`: yes. `unconfirmed`: unknown, so its confidence is
 * used but not called calibrated. `untuned`: no, so the default confidence is used.
 */
export type PolicyFit = "tuned" | "unconfirmed" | "untuned";

export interface Policy {
  /** For a spec that gives none. */
  effort: number;
  /** The most samples, for a spec that gives no number. */
  samples: number;
  /** What one unit of each signal adds to the logarithm of a vote's weight. */
  weights: Record<Signal, number>;
  /** Whether to run the logit lens, where the model has one, to measure each sample's deep-thinking ratio. */
  readsLayers: boolean;
  /** What one unit of each confidence feature adds to the log-odds that the answer is right. */
  confidence: Record<ConfidenceFeature, number>;
  /** The values on which the features `length` and `selfCertainty` are centred. */
  usual: { tokens: number; selfCertainty: number };
  /** For `direct`. */
  labels?: LabelCorrection;
  /** For `cascade`. */
  cascade?: Cascade;
  [TUNED_ON]?: TunedOn;
}

/**
 * Independent of any model's reply length: lengths are compared only within a question. `confidence` is fitted by
 * bench/confidence.js. The weights of `deepThinkingRatio` and `verifier` were not fitted.
 */
export const DEFAULT_POLICY: Policy = {
  effort: 0.5,
  samples: 64,
  weights: { thoughtLength: -0.4, replyLength: 0, selfCertainty: 0.5, deepThinkingRatio: 0.2, verifier: 1 },
  readsLayers: false,
  confidence: { base: -1.51, lead: 1.15, share: 0.9, length: 0, selfCertainty: 0, verifier: 0 },
  usual: { tokens: 1, selfCertainty: 0 },
};

/** A file that has no numbers for `auto` leaves it untuned. */
export const forAuto = (policy: Policy): Policy =>
  policy.weights === DEFAULT_POLICY.weights ? DEFAULT_POLICY : policy;

/** In place of the default policy's `samples` on a server, where each sample is billed the prompt again. */
export const DEFAULT_REMOTE_SAMPLES = 16;

/** The price at effort 0, where no second sample is worth drawing. */
const HIGHEST_PRICE = 0.008;
const PRICE_RANGE = 400;

/** The price of a sample: the gain in the probability of a right answer that it must be expected to bring. */
export const priceOf = (effort: number): number => HIGHEST_PRICE * PRICE_RANGE ** -effort;
