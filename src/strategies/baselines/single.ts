import type { Policy, PolicyFit } from "../auto/policy.js";
import type { StrategyDefinition } from "../definition.js";
import { forceAnswer } from "../force.js";
import { withLabelCorrection } from "../labels/outcome.js";
import { readLabels } from "../labels/read-labels.js";
import { sampling } from "../needs.js";
import { Repairer } from "../repair.js";
import { begun, SAMPLE_OPTIONS, type SampleOptions, Sampler, sample } from "../sampler.js";
import { vote } from "../vote.js";

/** One sampled chain of reasoning (Wei et al., arXiv 2201.11903). With the same seed it is the first draw of `cons`. */
export const single: StrategyDefinition<SampleOptions> = {
  name: "single",
  family: "baseline",
  summary: "One sampled chain of reasoning",
  options: SAMPLE_OPTIONS,
  needs: sampling,
  run: async (run, options) => vote(run, await sample(run, 1, options)),
};

/** One chain of reasoning that always takes the likeliest token: the baseline of Wang et al., arXiv 2203.11171. */
export const greedy: StrategyDefinition<SampleOptions> = {
  name: "greedy",
  family: "baseline",
  summary: "One chain of reasoning at temperature 0",
  options: { budget: SAMPLE_OPTIONS.budget },
  needs: (options) => sampling(options, { isLive: true }),
  run: async (run, options) => vote(run, await sample(run, 1, { ...options, temperature: 0 })),
};

/**
 * One chain of reasoning with thinking off, to set beside a run that thinks. Ma et al., "Reasoning Models Can Be
 * Effective Without Thinking", arXiv 2504.09858. They put a closing sentence in the thought; we use the chat template's
 * own switch, or leave the thought empty.
 */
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

/**
 * One answer with no reasoning: the "standard prompting" baseline of Wei et al., "Chain-of-Thought Prompting",
 * arXiv 2201.11903. Small models reason even when told not to, so the reply is started for them with the answer cue.
 * With choices, their probabilities are read.
 */
export const direct: StrategyDefinition<SampleOptions & { policy?: Policy; fit?: PolicyFit }> = {
  name: "direct",
  family: "baseline",
  summary: "One answer, with no reasoning; with choices, the probability of each",
  options: { temperature: SAMPLE_OPTIONS.temperature },
  needs: (options) => sampling(options, { isLive: true }),
  correctsLabels: true,
  async run(run, { temperature, policy, fit }) {
    if (run.task.labels) {
      const read = await readLabels(run, run.task.labels, temperature);
      // A bias among other choices says nothing of these.
      if (!policy?.labels || !read.distribution || fit === "untuned") return read;
      const confidenceKind = fit === "tuned" ? "calibrated" : "estimated";
      return withLabelCorrection({ ...read, confidenceKind }, policy.labels);
    }
    const branch = run.open(run.task.directPrompt);
    const options = { sampling: { temperature } };
    // An extend stops short of the limits, and leaves the rest to a forced answer.
    if (run.task.cue || (await branch.extend(options)).finish !== "end") await forceAnswer(run, branch, options);
    return vote(run, [await new Repairer(run, run.task.directPrompt, options).checked(branch.candidate())]);
  },
};
