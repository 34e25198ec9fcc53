/** Vote over the longest samples: a control in Chen et al., arXiv 2602.13517. It saves nothing. */
import { type StrategyDefinition, sampleCount } from "../definition.js";
import { sampling } from "../needs.js";
import { best, KEEP, keptCount } from "../ranking.js";
import { SAMPLE_OPTIONS, type SampleOptions, sample } from "../sampler.js";
import { isKept, vote } from "../vote.js";

export const long: StrategyDefinition<SampleOptions & { n: number; keep: number }> = {
  name: "long",
  family: "selection",
  summary: "Vote over the longest of n samples",
  size: sampleCount(16),
  options: { keep: KEEP, ...SAMPLE_OPTIONS },
  needs: sampling,
  selective: true,
  async run(run, options) {
    // Each sample needs a count of its own.
    const candidates = await sample(run, options.n, options, false);
    const eligible = candidates.filter(isKept);
    const voters = best(eligible, keptCount(eligible.length, options.keep), ({ tokens }) => tokens);
    return vote(run, candidates, { voters });
  },
};
