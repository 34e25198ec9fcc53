/**
 * One answer with no reasoning: the "standard prompting" baseline of Wei et al., "Chain-of-Thought Prompting",
 * arXiv 2201.11903. Small models reason even when told not to, so the reply is started for them with the answer cue.
 */
import type { StrategyDefinition } from "../definition.js";
import { forceAnswer } from "../force.js";
import { sampling } from "../needs.js";
import { Repairer } from "../repair.js";
import { SAMPLE_OPTIONS, type SampleOptions } from "../sampler.js";
import { vote } from "../vote.js";

export const direct: StrategyDefinition<SampleOptions> = {
  name: "direct",
  family: "baseline",
  summary: "One answer, with no reasoning",
  options: { temperature: SAMPLE_OPTIONS.temperature },
  needs: (options) => sampling(options, { isLive: true }),
  async run(run, { temperature }) {
    const branch = run.open(run.task.directPrompt);
    const options = { sampling: { temperature } };
    // An extend stops short of the limits, and leaves the rest to a forced answer.
    if (run.task.cue || (await branch.extend(options)).finish !== "end") await forceAnswer(run, branch, options);
    return vote(run, [await new Repairer(run, run.task.directPrompt, options).checked(branch.candidate())]);
  },
};
