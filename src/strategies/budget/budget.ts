/**
 * Budget forcing: cap the thought, close it with the model's own delimiter and have it answer; or make it think on
 * by putting "Wait" in the delimiter's place. Muennighoff et al., "s1: Simple test-time scaling", arXiv 2501.19393.
 * We extend only on request, as later studies found that the cap does most of the work, and we cover plain models.
 */
import { type StrategyDefinition, tokenCountOption } from "../definition.js";
import { sampling } from "../needs.js";
import { SAMPLE_OPTIONS, Sampler } from "../sampler.js";
import { vote } from "../vote.js";

interface Options {
  n: number;
  min: number;
  extensions: number;
  temperature?: number;
}

export const budget: StrategyDefinition<Options> = {
  name: "budget",
  family: "budget",
  summary: "One sample that thinks for at most n tokens and then answers",
  size: { ...tokenCountOption("tokens", 0), default: 1024 },
  options: {
    min: tokenCountOption("think on until the thought is this long", 0, 0),
    extensions: { summary: "think on this many times", default: 0, min: 0, max: 1000, whole: true },
    temperature: SAMPLE_OPTIONS.temperature,
  },
  needs: ({ n, min, extensions, temperature }) => ({
    ...sampling({ budget: n, temperature }, { isLive: min + extensions > 0 }),
    // Each "Wait" begins another request.
    worstCase: [{ count: 1, resumes: 2 + min + extensions }],
  }),
  conflict: ({ n, min }) => (min > n ? `min (${min}) is above the budget (${n}). Lower it.` : undefined),
  async run(run, { n, min, extensions, temperature }) {
    const sampler = new Sampler(run, { temperature, budget: n }, { min, extensions });
    return vote(run, [await sampler.complete()]);
  },
};
