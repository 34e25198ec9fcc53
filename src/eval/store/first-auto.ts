/** Finds the live runs of an untuned `auto` that the first release stored: their keys hash its default policy. */
import { DEFAULT_POLICY, type Policy } from "../../strategies/auto/policy.js";
import { type ChosenStrategy, parseStrategy, partsOf } from "../../strategies/spec.js";

const FIRST_POLICY: Policy = {
  effort: 0.5,
  samples: 64,
  weights: { thoughtLength: -0.4, replyLength: 0, selfCertainty: 0.5, deepThinkingRatio: 0.2, verifier: 1 },
  readsLayers: false,
  confidence: { base: -0.42, lead: 1.25, share: 1.46, length: 0, selfCertainty: 0, verifier: 0 },
  usual: { tokens: 1, selfCertainty: 0 },
};

/** Undefined for a strategy that has no default policy. */
export function withFirstPolicy(strategy: ChosenStrategy): ChosenStrategy | undefined {
  return partsOf(strategy)[0].policy === DEFAULT_POLICY ? parseStrategy(strategy.spec, FIRST_POLICY) : undefined;
}
