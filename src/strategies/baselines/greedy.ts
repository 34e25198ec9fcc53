/** One chain of reasoning that always takes the likeliest token: the baseline of Wang et al., arXiv 2203.11171. */
import type { StrategyDefinition } from "../definition.js";
import { sampling } from "../needs.js";
import { SAMPLE_OPTIONS, type SampleOptions, sample } from "../sampler.js";
import { vote } from "../vote.js";

export const greedy: StrategyDefinition<SampleOptions> = {
  name: "greedy",
  family: "baseline",
  summary: "One chain of reasoning at temperature 0",
  options: { budget: SAMPLE_OPTIONS.budget },
  needs: (options) => sampling(options, { isLive: true }),
  run: async (run, options) => vote(run, await sample(run, 1, { ...options, temperature: 0 })),
};
