/**
 * Sample n replies and take the one that a verifier scores highest.
 * Cobbe et al., "Training Verifiers to Solve Math Word Problems", arXiv 2110.14168. A reply with no answer cannot win.
 */
import { type StrategyDefinition, sampleCount } from "../definition.js";
import { SAMPLE_OPTIONS, type SampleOptions } from "../sampler.js";
import type { RatingOptions } from "./aggregate.js";
import { RATING_OPTIONS, ratedNeeds } from "./options.js";
import { byBestScore, ratedSamples } from "./rating.js";

export const bestOf: StrategyDefinition<RatingOptions & SampleOptions & { n: number }> = {
  name: "best-of",
  family: "search",
  summary: "The one of n samples that the verifier scores highest",
  size: sampleCount(8),
  options: { ...RATING_OPTIONS, ...SAMPLE_OPTIONS },
  needs: ratedNeeds,
  run: async (run, options) => byBestScore(run, await ratedSamples(run, options)),
};
