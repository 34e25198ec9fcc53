/**
 * Sample n chains of reasoning and take the answer that most of them reach.
 * Wang et al., "Self-Consistency Improves Chain of Thought Reasoning", arXiv 2203.11171.
 * We group answers by equivalence, not by spelling, and a sample that is cut off votes through a forced answer.
 */
import { type StrategyDefinition, sampleCount } from "../definition.js";
import { sampling } from "../needs.js";
import { SAMPLE_OPTIONS, type SampleOptions, sample } from "../sampler.js";
import { vote } from "../vote.js";

export const cons: StrategyDefinition<SampleOptions & { n: number }> = {
  name: "cons",
  family: "selection",
  summary: "Majority vote over n samples",
  size: sampleCount(8),
  options: SAMPLE_OPTIONS,
  needs: sampling,
  run: async (run, options) => vote(run, await sample(run, options.n, options)),
};
