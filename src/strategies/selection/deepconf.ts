/**
 * DeepConf: weigh each sample's vote by its confidence, and drop the least confident. Online, warm-up samples set a
 * threshold, later ones are killed when a window of theirs falls below it, and the vote ends at a consensus.
 * Fu et al., "Deep Think with Confidence", arXiv 2508.15260. They draw one at a time after the warm-up; we run as
 * many at once as a consensus needs at the highest weight so far.
 */

import { tally } from "../../answers/tally.js";
import type { Branch, ExtendOptions, Run } from "../../runtime/branch.js";
import { MAX_TOP_TOKENS, SIGNAL_DEFAULTS } from "../../runtime/measures.js";
import type { Candidate, Outcome } from "../../runtime/result.js";
import { percentile } from "../../stats/percentile.js";
import { countOption, type StrategyDefinition, sampleCount, share, tokenCountOption } from "../definition.js";
import { sampling } from "../needs.js";
import { withScore } from "../ranking.js";
import { begun, SAMPLE_OPTIONS, type SampleOptions, Sampler } from "../sampler.js";
import { marginsOf, vote } from "../vote.js";
import { drawWhileWanted } from "./drawing.js";
import { slidingMean, TRACE_SCORES, type TraceScore, traceScore } from "./trace-confidence.js";

interface Options extends SampleOptions {
  n: number;
  mode: "online" | "offline";
  keep: number;
  score: TraceScore;
  window: number;
  warmup: number;
  consensus: number;
  k: number;
}

const SCORE = "traceConfidence";
const weight = (candidate: Candidate): number => candidate.scores[SCORE] as number;

function scored(candidate: Candidate, branch: Branch, { score, window }: Options): Candidate {
  const confidences = branch.signals.flatMap(({ topConfidence }) => topConfidence ?? []);
  return withScore(candidate, SCORE, traceScore(confidences, score, window));
}

function thresholdOf(samples: readonly Candidate[], keep: number): number {
  const answered = samples.filter(({ answer }) => answer !== null);
  return answered.length === 0 ? 0 : percentile(answered.map(weight), 1 - keep);
}

/** How many more votes the leader needs at the least, if none is heavier than the heaviest so far. */
function votesToConsensus(run: Run, voters: readonly Candidate[], consensus: number): number {
  const ballots = voters.map((voter) => ({ answer: voter.answer, weight: weight(voter) }));
  const total = ballots.reduce((sum, ballot) => sum + ballot.weight, 0);
  if (total === 0) return 1;
  const parts = marginsOf(run.task, ballots)?.filter(({ isWording }) => !isWording);
  const leaders = parts?.map(({ leader }) => leader) ?? [tally(ballots, run.task.key)[0]?.weight ?? 0];
  const lacking = consensus * total - leaders.reduce((least, leader) => Math.min(least, leader), total);
  return lacking <= 0 ? 0 : Math.ceil(lacking / ((1 - consensus) * Math.max(...voters.map(weight))));
}

async function deepConfidence(run: Run, options: Options): Promise<Outcome> {
  const sampler = new Sampler(run, options);
  const measure: ExtendOptions = { signals: ["topConfidence"], signalSettings: { k: options.k } };
  const warmup = options.mode === "online" ? Math.min(options.n, options.warmup) : options.n;
  const first = Array.from({ length: warmup }, () => sampler.fork());
  const samples = await Promise.all(
    first.map(async (branch) => scored(await sampler.complete(branch, measure), branch, options)),
  );
  const threshold = thresholdOf(samples, options.keep);
  const voters = (): Candidate[] => samples.filter((sample) => sample.answer !== null && weight(sample) >= threshold);
  const needed = (): number => votesToConsensus(run, voters(), options.consensus);

  await drawWhileWanted(sampler, {
    limit: options.n - warmup,
    wanted: needed,
    options() {
      const latest = slidingMean(options.window);
      return {
        ...measure,
        until: ({ topConfidence }) => (latest(topConfidence ?? threshold) ?? threshold) < threshold,
      };
    },
    ended(candidate, branch, index) {
      samples[warmup + index] = scored(candidate, branch, options);
    },
  });
  const outcome = vote(run, begun(samples), { voters: voters(), weight });
  // It also stops where there is only wording to agree on, and that is no consensus.
  const isWorded = outcome.margins?.length === 0 || outcome.margins?.some(({ isWording }) => isWording);
  const stoppedEarly = samples.length < options.n && needed() === 0;
  return { ...outcome, stopReason: stoppedEarly && !isWorded ? "confident" : undefined };
}

export const deepconf: StrategyDefinition<Options> = {
  name: "deepconf",
  family: "selection",
  summary: "Vote weighted by confidence; online, kill unsure samples and stop at a consensus",
  size: sampleCount(32),
  options: {
    mode: { summary: "offline finishes all n samples", default: "online", words: ["online", "offline"] },
    keep: share("the share of the samples that pass: 0.9 is the paper's high, 0.1 its low", 0.9),
    score: { summary: "offline only: how a sample is scored", default: "lowest", words: TRACE_SCORES },
    window: tokenCountOption("the tokens in a group", 1, 2048),
    warmup: { ...sampleCount(16), summary: "online only: the samples that set the threshold" },
    consensus: share("online only: the leader's share of the weight that ends the vote", 0.95),
    k: countOption("the likeliest tokens that are averaged", MAX_TOP_TOKENS, SIGNAL_DEFAULTS.k),
    ...SAMPLE_OPTIONS,
  },
  needs: (options) => sampling(options, { signal: { name: "topConfidence", settings: { k: options.k } } }),
  selective: true,
  conflict({ mode, score }, given) {
    if (mode === "online") return score === "lowest" ? undefined : `score=${score} needs mode=offline. Add that.`;
    const unused = ["warmup", "consensus"].find((key) => given.includes(key));
    return unused && `${unused} has no meaning with mode=offline. Drop one.`;
  },
  run: deepConfidence,
};
