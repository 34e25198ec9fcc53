/**
 * Start n samples, and cancel the rest when enough have finished. With `keep` that is Short@n of Chen et al., arXiv
 * 2602.13517; with `m` it is short-m@k of Hassid et al., "Don't Overthink It", arXiv 2505.17813, where a sample has
 * finished when its thought has. We depart in one case: while no finished sample has an answer, the race goes on.
 */

import type { Branch } from "../../runtime/branch.js";
import type { Candidate } from "../../runtime/result.js";
import { MAX_SAMPLES, type StrategyDefinition, sampleCount } from "../definition.js";
import { sampling } from "../needs.js";
import { best, KEEP, keptCount } from "../ranking.js";
import { begun, isLost, SAMPLE_OPTIONS, type SampleOptions, Sampler } from "../sampler.js";
import { vote } from "../vote.js";

export const short: StrategyDefinition<SampleOptions & { n: number; keep: number; m?: number }> = {
  name: "short",
  family: "selection",
  summary: "Vote over the first samples to finish, and cancel the rest",
  size: sampleCount(16),
  options: {
    keep: KEEP,
    m: { summary: "instead of keep: how many must finish thinking", min: 1, max: MAX_SAMPLES, whole: true },
    ...SAMPLE_OPTIONS,
  },
  needs: (options) => sampling(options, { continues: options.m !== undefined }),
  selective: true,
  conflict({ n, m = 1 }, given) {
    if (given.includes("m") && given.includes("keep")) return "m says how many vote, and so does keep. Give one.";
    return m > n ? `m (${m}) is above the number of samples (${n}). Lower it.` : undefined;
  },
  async run(run, options) {
    const wanted = options.m ?? keptCount(options.n, options.keep);
    const sampler = new Sampler(run, options);
    const branches = Array.from({ length: options.n }, () => sampler.fork());
    const racing = new Set(branches);
    /** Each kept sample's length when it finished. */
    const kept = new Map<Branch, number>();
    const concluded = new Map<Branch, Candidate>();
    let hopeful = false;

    const race = async (branch: Branch): Promise<void> => {
      await sampler.reason(branch, options.m === undefined ? undefined : { thoughtOnly: true });
      if (!racing.delete(branch)) return;
      if (isLost(branch)) return;
      const finish = branch.last?.finish;
      kept.set(branch, branch.tokens);
      // A sample that was cut off is about to be forced, and one that has thought is about to answer.
      hopeful ||= finish !== "end" || branch.candidate().answer !== null;
      if (kept.size >= wanted && hopeful) {
        for (const loser of racing) loser.release();
        racing.clear();
      }
      concluded.set(branch, await (finish === "thought" ? sampler.complete(branch) : sampler.conclude(branch)));
    };
    await Promise.all(branches.map(race));

    const candidateOf = (branch: Branch): Candidate => concluded.get(branch) ?? branch.candidate();
    const ranked = best([...kept], kept.size, ([, tokens]) => -tokens).map(([branch]) => candidateOf(branch));
    const outcome = vote(run, begun(branches.map(candidateOf)), { voters: begun(ranked) });
    const slowestKept = Math.max(...kept.values());
    // Only a cap makes a sample start late, and one that lost while it was behind may have been the shortest.
    const wasUneven = branches.some((branch) => !kept.has(branch) && !isLost(branch) && branch.tokens < slowestKept);
    return wasUneven ? { ...outcome, stopReason: "token-limit" } : outcome;
  },
};
