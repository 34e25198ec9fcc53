/** One sampled chain of reasoning (Wei et al., arXiv 2201.11903). With the same seed it is the first draw of `cons`. */
import type { StrategyDefinition } from "../definition.js";
import { sampling } from "../needs.js";
import { SAMPLE_OPTIONS, type SampleOptions, sample } from "../sampler.js";
import { vote } from "../vote.js";

export const single: StrategyDefinition<SampleOptions> = {
  name: "single",
  family: "baseline",
  summary: "One sampled chain of reasoning",
  options: SAMPLE_OPTIONS,
  needs: sampling,
  run: async (run, options) => vote(run, await sample(run, 1, options)),
};
