/**
 * One chain of reasoning with thinking off, to set beside a run that thinks. Ma et al., "Reasoning Models Can Be
 * Effective Without Thinking", arXiv 2504.09858. They put a closing sentence in the thought; we use the chat template's
 * own switch, or leave the thought empty.
 */
import type { StrategyDefinition } from "../definition.js";
import { sampling } from "../needs.js";
import { begun, SAMPLE_OPTIONS, type SampleOptions, Sampler } from "../sampler.js";
import { vote } from "../vote.js";

export const noThink: StrategyDefinition<SampleOptions> = {
  name: "no-think",
  family: "baseline",
  summary: "One sampled chain of reasoning, with thinking off",
  options: SAMPLE_OPTIONS,
  needs: (options) => sampling(options, { isLive: true }),
  async run(run, options) {
    const prompt = { ...run.task.prompt, thinking: false, answersAgain: true };
    return vote(run, begun([await new Sampler(run, options, { prompt }).complete()]));
  },
};
