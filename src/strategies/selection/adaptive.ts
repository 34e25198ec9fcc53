/**
 * Sample until a Beta posterior says that the leading answer would stay ahead. Aggarwal et al., "Let's Sample Step
 * by Step", arXiv 2305.11860. They draw one at a time; we keep running the fewest samples that could end the vote
 * if all agreed with the leader, which draws exactly the same ones in less time.
 */
import { type StrategyDefinition, sampleCount } from "../definition.js";
import { begun, SAMPLE_OPTIONS, type SampleOptions, Sampler } from "../sampler.js";
import { vote } from "../vote.js";
import { votesNeeded } from "./beta-rule.js";
import { drawWhileWanted } from "./drawing.js";

export const adaptive: StrategyDefinition<SampleOptions & { n: number; threshold: number }> = {
  name: "adaptive",
  family: "selection",
  summary: "Vote, and stop as soon as the leader is safe",
  size: sampleCount(40),
  options: {
    threshold: {
      summary: "how sure the lead must be",
      default: 0.95,
      min: 0.5,
      max: 1,
      aboveMin: true,
      belowMax: true,
    },
    ...SAMPLE_OPTIONS,
  },
  async run(run, options) {
    const counts = new Map<string, number>();
    const needed = (): number => {
      const [leader = 0, second = 0] = [...counts.values()].sort((a, b) => b - a);
      return votesNeeded(leader, second, options.threshold, options.n);
    };
    const candidates = await drawWhileWanted(new Sampler(run, options), {
      limit: options.n,
      wanted: needed,
      ended({ answer }) {
        const key = answer === null ? undefined : run.task.key(answer);
        if (key !== undefined) counts.set(key, (counts.get(key) ?? 0) + 1);
      },
    });
    return { ...vote(run, begun(candidates)), stopReason: needed() === 0 ? "confident" : undefined };
  },
};
