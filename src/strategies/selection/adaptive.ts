/**
 * Sample until a Beta posterior says that the leading answer would stay ahead. Aggarwal et al., "Let's Sample Step
 * by Step", arXiv 2305.11860. They draw one at a time; we keep running the fewest samples that could end the vote
 * if all agreed with the leader, which draws exactly the same ones in less time.
 */

import type { Ballot, Margin } from "../../runtime/ballot.js";
import { type StrategyDefinition, sampleCount, share } from "../definition.js";
import { sampling } from "../needs.js";
import { begun, SAMPLE_OPTIONS, type SampleOptions, Sampler } from "../sampler.js";
import { marginsOf, vote } from "../vote.js";
import { votesNeeded } from "./beta-rule.js";
import { drawWhileWanted } from "./drawing.js";

export const adaptive: StrategyDefinition<SampleOptions & { n: number; threshold: number }> = {
  name: "adaptive",
  family: "selection",
  summary: "Vote, and stop as soon as the leader is safe",
  size: sampleCount(40),
  options: {
    threshold: { ...share("how sure the lead must be", 0.95), min: 0.5, belowMax: true },
    ...SAMPLE_OPTIONS,
  },
  needs: sampling,
  async run(run, options) {
    const counts = new Map<string, number>();
    const ballots: Ballot[] = [];
    let margins: Margin[] = [{ leader: 0, runnerUp: 0 }];
    // The value that a record holds may be behind another, and more samples bear on the gap either way.
    const lacking = ({ leader, runnerUp }: Margin): number =>
      votesNeeded(Math.max(leader, runnerUp), Math.min(leader, runnerUp), options.threshold, options.n);
    const candidates = await drawWhileWanted(new Sampler(run, options), {
      limit: options.n,
      wanted: () => margins.reduce((most, margin) => Math.max(most, margin.isWording ? 0 : lacking(margin)), 0),
      ended({ answer }) {
        if (answer === null) return;
        const key = run.task.key(answer);
        counts.set(key, (counts.get(key) ?? 0) + 1);
        ballots.push({ answer });
        const [leader = 0, runnerUp = 0] = [...counts.values()].sort((a, b) => b - a);
        margins = marginsOf(run.task, ballots) ?? [{ leader, runnerUp }];
      },
    });
    const outcome = vote(run, begun(candidates));
    const isSafe = margins.every((margin) => margin.leader > margin.runnerUp && lacking(margin) === 0);
    return { ...outcome, stopReason: isSafe && margins.length > 0 ? "confident" : undefined };
  },
};
