/** What `think` and `self-certainty` share: score each sample's first tokens, and finish only the best. */
import type { Branch, ExtendOptions, Run } from "../../runtime/branch.js";
import type { Candidate, Outcome } from "../../runtime/result.js";
import { type NumberOption, tokenCountOption } from "../definition.js";
import { best, KEEP, keptCount, withScore } from "../ranking.js";
import { begun, isLost, SAMPLE_OPTIONS, type SampleOptions, Sampler } from "../sampler.js";
import { vote } from "../vote.js";

export interface PrefixOptions extends SampleOptions {
  n: number;
  keep: number;
  prefix: number;
}

export const PREFIX_OPTIONS: Record<string, NumberOption> = {
  keep: KEEP,
  prefix: tokenCountOption("the tokens of each sample that are scored", 1, 50),
  ...SAMPLE_OPTIONS,
};

/** Under a tight cap there are fewer prefixes, so that they leave room to finish a sample. */
function affordable(run: Run, { n, prefix, budget = prefix }: PrefixOptions): number {
  const { totalTokens, sampleTokens } = run.room();
  const each = Math.min(prefix, budget, sampleTokens);
  if (!Number.isFinite(totalTokens) || each === 0) return n;
  const forPrefixes = Math.max(totalTokens / 2, totalTokens - sampleTokens);
  return Math.max(1, Math.min(n, Math.floor(forPrefixes / each)));
}

export async function selectByPrefix(
  run: Run,
  options: PrefixOptions,
  scoreName: string,
  measure: ExtendOptions,
): Promise<Outcome> {
  const sampler = new Sampler(run, options);
  const branches = Array.from({ length: affordable(run, options) }, () => sampler.fork());
  await Promise.all(branches.map((branch) => sampler.begin(branch, options.prefix, measure)));

  const scores = new Map(branches.map((branch) => [branch, branch.scores[scoreName] ?? 0]));
  const scoreOf = (branch: Branch): number => scores.get(branch) as number;
  const kept = best(
    branches.filter((branch) => !isLost(branch)),
    keptCount(branches.length, options.keep),
    scoreOf,
  );
  const samples = new Map<Branch, Candidate>();
  const note = (branch: Branch, candidate: Candidate): void =>
    void samples.set(branch, withScore(candidate, scoreName, scoreOf(branch)));
  for (const branch of branches) {
    if (kept.includes(branch)) continue;
    note(branch, branch.candidate());
    branch.release();
  }
  await Promise.all(kept.map(async (branch) => note(branch, await sampler.complete(branch))));

  const candidatesOf = (some: Branch[]): Candidate[] => begun(some.map((branch) => samples.get(branch) as Candidate));
  const outcome = vote(run, candidatesOf(branches), { voters: candidatesOf(kept) });
  return branches.length < options.n ? { ...outcome, stopReason: "token-limit" } : outcome;
}
