/**
 * A weighted vote that buys a sample, or the rest of a running one, only while that is expected to add more to the
 * chance of a right answer than its price. It extends the Beta rule of Aggarwal et al., arXiv 2305.11860, which asks
 * only whether the leader is safe, and so spends most on close or scattered votes, where a change gains least.
 */
import type { Run } from "../../runtime/branch.js";
import { type Candidate, isWithheld, type Outcome, type StopReason } from "../../runtime/result.js";
import { type StrategyDefinition, sampleCount } from "../definition.js";
import { begun, SAMPLE_OPTIONS, type SampleOptions } from "../sampler.js";
import { verifierWeightOf, weightWarnings } from "../search/verifier-weight.js";
import { isKept, vote } from "../vote.js";
import { confidenceOf } from "./confidence.js";
import { Observer } from "./observer.js";
import { DEFAULT_POLICY, type Fit, type Policy, priceOf } from "./policy.js";
import { type ObservedSignals, signalsOf, weightsOf } from "./signals.js";
import { contestsOf, isProse, isSettled, standingsOf } from "./standing.js";
import { pays, samplesNeeded } from "./worth.js";

export interface AutoOptions extends SampleOptions {
  n: number;
  effort: number;
  policy: Policy;
  fit: Fit;
}

/** At least this share of the samples so far runs at once, so that the wait grows with their logarithm. */
const GROWTH = 0.25;
/** When none has ended for this many times the longest sample, those that run are likely lost in a loop. */
const PATIENCE = 2;

/** On a hard question thoughts differ widely in length, so a wave of these earns one more wave. */
function ranOutThinking(sample: Candidate): boolean {
  return sample.answer === null && sample.text === "" && !sample.toolCalls && !isWithheld(sample);
}

class Buyer {
  private readonly observer: Observer;
  private readonly price: number;
  private readonly limit: number;
  /**
   * A score or a key takes time that the token clock does not count, and a budget ends samples together. Their order
   * of ending would then not repeat from a seed, so it waits for all that run.
   */
  private readonly inWholeWaves: boolean;
  /** Where no answer was asked for, the first reply shows whether there is anything to vote on. */
  private readonly opensWithOne: boolean;
  /** The fewest samples that could end a vote, and how many it starts with. */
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
    this.observer = new Observer(run, options, options.policy);
    this.price = priceOf(options.effort);
    this.limit = Math.min(options.n, run.room().samples);
    this.inWholeWaves = this.observer.rates || run.task.prepareKey !== undefined || options.budget !== undefined;
    this.opensWithOne = run.task.isProse !== undefined && !this.observer.rates;
    this.wave = Math.max(1, samplesNeeded({ leader: 0, runnerUp: 0, samples: 0 }, this.price, this.limit));
    this.opening = this.opensWithOne ? 1 : this.wave;
  }

  async buy(): Promise<Outcome> {
    const { task } = this.run;
    const { policy, fit } = this.options;
    await this.launch(this.opening);
    this.stopWaiting?.();
    const counted = this.count();
    const outcome = { ...counted, warnings: weightWarnings(verifierWeightOf(counted.candidates ?? [])) };
    const confidence = outcome.confidence === null ? null : confidenceOf(task, outcome, policy, fit);
    if (confidence === null) return { ...outcome, confidence };
    const lacksVerifier = policy.confidence.verifier !== 0 && !this.observer.rates;
    const confidenceKind = fit === "tuned" && !lacksVerifier ? "calibrated" : "estimated";
    return { ...outcome, confidence, confidenceKind, stopReason: this.stopReasonOf(outcome) };
  }

  /** It also stops where more samples would not help, and that is no confidence. */
  private stopReasonOf(outcome: Outcome): StopReason | undefined {
    if (standingsOf(this.run.task, outcome).every(isSettled))
      return this.launched < this.limit ? "confident" : undefined;
    // The last sample may have ended just within the cap, which then held none back.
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
    const observed = await this.observer.observe();
    this.running--;
    this.ended[index] = observed;
    this.longest = Math.max(this.longest, observed.candidate.tokens);
    if (!this.stopped && !(this.inWholeWaves && this.running > 0)) await this.decide();
  }

  private decide(): Promise<unknown> | undefined {
    const { run, observer, price, running } = this;
    this.stopWaiting?.();
    const outcome = this.count();
    const replies = (outcome.candidates ?? []).filter(isKept);
    const contests = this.isLastWord(replies) ? [] : contestsOf(run.task, outcome);
    const unstarted = observer.sampler.exhausted ? 0 : this.limit - this.launched;
    const left = unstarted + running;
    const votes = (outcome.tally ?? []).reduce((sum, { count }) => sum + count, 0);
    if (votes > 1 && !this.inWholeWaves) this.stopWaiting = run.after(PATIENCE * this.longest, () => observer.cancel());
    if (contests.length === 0) {
      // With nothing to vote on, those that run may end, and the lost ones are replaced.
      const waves = this.opening > 1 && replies.length >= this.opening && replies.every(ranOutThinking) ? 2 : 1;
      return this.launch(Math.min(waves * this.opening - replies.length - running, unstarted));
    }
    if (!contests.some((contest) => pays(contest, price, left, running))) {
      this.stopped = true;
      observer.cancel();
      return undefined;
    }
    // It takes a whole wave to tell a record's free text from its rival values.
    if (outcome.margins && running > 0 && replies.length < this.wave) return undefined;
    const needed = contests.reduce((most, contest) => Math.max(most, samplesNeeded(contest, price, left)), 0);
    const wanted = needed && Math.max(needed, Math.floor(GROWTH * (this.launched - running)));
    return this.launch(Math.min(wanted - running, unstarted));
  }

  /** A first reply that is returned as the plain call would return it. */
  private isLastWord([first, second]: readonly Candidate[]): boolean {
    if (!this.opensWithOne || !first || second) return false;
    return first.status === "cut-off" || isProse(this.run.task, first);
  }
}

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
  wantsVerifier: () => "if-given",
  selective: true,
  run: (run, options) => new Buyer(run, options).buy(),
};
