/**
 * Sample n replies and take the answer whose replies' verifier scores have the largest sum. Li et al., "Making Large
 * Language Models Better Reasoners with Step-Aware Verifier", arXiv 2206.02336. Replies with no answer do not vote.
 */
import { type StrategyDefinition, sampleCount } from "../definition.js";
import { SAMPLE_OPTIONS, type SampleOptions } from "../sampler.js";
import type { RatingOptions } from "./aggregate.js";
import { RATING_OPTIONS, ratedNeeds } from "./options.js";
import { byWeightedVote, ratedSamples } from "./rating.js";

export const weighted: StrategyDefinition<RatingOptions & SampleOptions & { n: number }> = {
  name: "weighted",
  family: "search",
  summary: "Vote over n samples, weighted by the verifier's scores",
  size: sampleCount(8),
  options: { ...RATING_OPTIONS, ...SAMPLE_OPTIONS },
  needs: ratedNeeds,
  run: async (run, options) => byWeightedVote(run, await ratedSamples(run, options)),
};
