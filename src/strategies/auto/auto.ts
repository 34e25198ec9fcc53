/**
 * A weighted vote that draws a sample, or finishes a running one, only while that is expected to add more to the
 * chance of a right answer than its price. It extends the Beta rule of Aggarwal et al., arXiv 2305.11860, which asks
 * only whether the leader is safe, and so spends most on close or scattered votes, where a change gains least.
 */

import type { Run } from "../../runtime/branch.js";
import { type Candidate, isWithheld, type Outcome, type StopReason } from "../../runtime/result.js";
import { type StrategyDefinition, sampleCount } from "../definition.js";
import { sampling } from "../needs.js";
import { begun, SAMPLE_OPTIONS, type SampleOptions } from "../sampler.js";
import { verifierWeightOf, weightWarnings } from "../search/verifier-weight.js";
import { isKept, vote } from "../vote.js";
import { confidenceOf } from "./confidence.js";
import { DEFAULT_POLICY, type Policy, type PolicyFit, priceOf } from "./policy.js";
import { DEEP_THINKING_PREFIX_TOKENS, SignalCollector } from "./signal-collector.js";
import { type ObservedSignals, signalsOf, weightsOf } from "./signals.js";
import { isWorthSampling, samplesNeeded } from "./value-of-information.js";
import { isProse, isSettled, openVotesOf, voteStatesOf } from "./vote-state.js";

export interface AutoOptions extends SampleOptions {
  n: number;
  effort: number;
  policy: Policy;
  fit: PolicyFit;
}

/**
 * Samples in flight are at least this share of those finished, so that latency grows with the log of the sample count.
 */
const GROWTH = 0.25;
/** Running samples are cancelled as probable loops after this many times the longest finished sample's tokens. */
const PATIENCE = 2;

/**
 * The sample hit its token limit while still thinking. If a whole wave does, one more is tried, as thinking lengths
 * vary widely.
 */
function ranOutThinking(sample: Candidate): boolean {
  return sample.answer === null && sample.text === "" && !sample.toolCalls && !isWithheld(sample);
}

class AutoController {
  private readonly collector: SignalCollector;
  private readonly price: number;
  private readonly limit: number;
  /**
   * Decide only when every running sample has ended. Needed with a verifier, an asynchronous answer key or a thinking
   * budget, where the order in which samples end is not reproducible from the seed.
   */
  private readonly inWholeWaves: boolean;
  /** Start with one sample, because the reply may be free prose, which cannot be voted on. */
  private readonly opensWithOne: boolean;
  /** `wave` is the fewest samples that could settle a vote. `opening` is how many are launched first. */
  private readonly wave: number;
  private readonly opening: number;
  /** By launch order. */
  private readonly ended: ObservedSignals[] = [];
  private running = 0;
  private launched = 0;
  private longest = 0;
  private stopped = false;
  private stopWaiting: (() => void) | undefined;

  constructor(
    private readonly run: Run,
    private readonly options: AutoOptions,
  ) {
    this.collector = new SignalCollector(run, options, options.policy);
    this.price = priceOf(options.effort);
    this.limit = Math.min(options.n, run.room().samples);
    this.inWholeWaves = this.collector.rates || run.task.prepareKey !== undefined || options.budget !== undefined;
    this.opensWithOne = run.task.isProse !== undefined && !this.collector.rates;
    this.wave = Math.max(1, samplesNeeded({ leader: 0, runnerUp: 0, samples: 0 }, this.price, this.limit));
    this.opening = this.opensWithOne ? 1 : this.wave;
  }

  async solve(): Promise<Outcome> {
    const { task } = this.run;
    const { policy, fit } = this.options;
    await this.launch(this.opening);
    this.stopWaiting?.();
    const counted = this.count();
    const outcome = { ...counted, warnings: weightWarnings(verifierWeightOf(counted.candidates ?? [])) };
    const confidence = outcome.confidence === null ? null : confidenceOf(task, outcome, policy, fit);
    if (confidence === null) return { ...outcome, confidence };
    const lacksVerifier = policy.confidence.verifier !== 0 && !this.collector.rates;
    const confidenceKind = fit === "tuned" && !lacksVerifier ? "calibrated" : "estimated";
    return { ...outcome, confidence, confidenceKind, stopReason: this.stopReasonOf(outcome) };
  }

  /**
   * Sampling also stops on a scattered vote that more samples would not settle, which must not be reported as
   * "confident".
   */
  private stopReasonOf(outcome: Outcome): StopReason | undefined {
    if (voteStatesOf(this.run.task, outcome).every(isSettled))
      return this.launched < this.limit ? "confident" : undefined;
    // The run notes the limit only when it cuts a sample, so check for a cap that was used up exactly.
    return this.run.room().totalTokens === 0 ? "token-limit" : undefined;
  }

  private count(): Outcome {
    // A server may refuse without a token.
    const samples = this.ended.filter(({ candidate }) => isWithheld(candidate) || begun([candidate]).length > 0);
    const candidates = samples.map(({ candidate }) => candidate);
    const voters = samples.filter(({ candidate }) => isKept(candidate));
    const weights = weightsOf(signalsOf(voters), voters.length, this.options.policy.weights);
    const weightOf = new Map(voters.map(({ candidate }, index) => [candidate, weights[index] as number]));
    return vote(this.run, candidates, { weight: (voter) => weightOf.get(voter) as number });
  }

  private launch(count: number): Promise<unknown> {
    return Promise.all(Array.from({ length: Math.max(0, count) }, () => this.draw(this.launched++)));
  }

  private async draw(index: number): Promise<void> {
    this.running++;
    const observed = await this.collector.collect();
    this.running--;
    this.ended[index] = observed;
    this.longest = Math.max(this.longest, observed.candidate.tokens);
    if (!this.stopped && !(this.inWholeWaves && this.running > 0)) await this.decide();
  }

  private decide(): Promise<unknown> | undefined {
    const { run, collector, price, running } = this;
    this.stopWaiting?.();
    const outcome = this.count();
    const replies = (outcome.candidates ?? []).filter(isKept);
    const openVotes = this.isFinalReply(replies) ? [] : openVotesOf(run.task, outcome);
    const unstarted = collector.sampler.exhausted ? 0 : this.limit - this.launched;
    const left = unstarted + running;
    const votes = (outcome.tally ?? []).reduce((sum, { count }) => sum + count, 0);
    if (votes > 1 && !this.inWholeWaves)
      this.stopWaiting = run.after(PATIENCE * this.longest, () => collector.cancel());
    if (openVotes.length === 0) {
      // No vote yet: let the running samples finish, and replace those that failed.
      const waves = this.opening > 1 && replies.length >= this.opening && replies.every(ranOutThinking) ? 2 : 1;
      return this.launch(Math.min(waves * this.opening - replies.length - running, unstarted));
    }
    if (!openVotes.some((voteState) => isWorthSampling(voteState, price, left, running))) {
      this.stopped = true;
      collector.cancel();
      return undefined;
    }
    // For structured answers, a full wave is needed to tell free-text fields from fields with competing values.
    if (outcome.margins && running > 0 && replies.length < this.wave) return undefined;
    const needed = openVotes.reduce((most, voteState) => Math.max(most, samplesNeeded(voteState, price, left)), 0);
    const wanted = needed && Math.max(needed, Math.floor(GROWTH * (this.launched - running)));
    return this.launch(Math.min(wanted - running, unstarted));
  }

  /** A first reply that is returned as the plain call would return it. */
  private isFinalReply([first, second]: readonly Candidate[]): boolean {
    if (!this.opensWithOne || !first || second) return false;
    return first.status === "cut-off" || isProse(this.run.task, first);
  }
}

/** What it runs at once on most questions. */
const DEFAULT_WIDTH = 3;

export const auto: StrategyDefinition<AutoOptions> = {
  name: "auto",
  family: "selection",
  summary: "Weighted vote that buys each sample only if it is worth its price",
  size: sampleCount(DEFAULT_POLICY.samples),
  options: {
    effort: { summary: "0 takes one sample, and 1 spares little", default: DEFAULT_POLICY.effort, min: 0, max: 1 },
    ...SAMPLE_OPTIONS,
  },
  tunable: true,
  needs: (options) =>
    sampling(options, {
      width: Math.min(options.n, DEFAULT_WIDTH),
      signal: options.policy.readsLayers
        ? { name: "deep", tokens: DEEP_THINKING_PREFIX_TOKENS, isOptional: true }
        : undefined,
      verifier: { isOptional: true, scorings: options.n },
    }),
  selective: true,
  run: (run, options) => new AutoController(run, options).solve(),
};
