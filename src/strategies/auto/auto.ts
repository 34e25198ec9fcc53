/**
 * A weighted vote that buys a sample, or the rest of a running one, only while that is expected to add more to the
 * chance of a right answer than its price. It extends the Beta rule of Aggarwal et al., arXiv 2305.11860, which asks
 * only whether the leader is safe, and so spends most on close or scattered votes, where a change gains least.
 */
import type { Run } from "../../core/branch.js";
import type { Outcome } from "../../core/result.js";
import { type StrategyDefinition, sampleCount } from "../definition.js";
import { begun, SAMPLE_OPTIONS, type SampleOptions } from "../sampler.js";
import { isKept, vote } from "../vote.js";
import { Observer } from "./observer.js";
import { DEFAULT_POLICY, type Policy, priceOf } from "./policy.js";
import { isProse } from "./prose.js";
import { type Observed, signalsOf, weightsOf } from "./signals.js";
import { chanceOf, cluesOf, contestsOf, isLedByProse } from "./standing.js";
import { pays, samplesNeeded } from "./worth.js";

export interface AutoOptions extends SampleOptions {
  n: number;
  effort: number;
  policy: Policy;
}

/** At least this share of the samples so far runs at once, so that the wait grows with their logarithm. */
const GROWTH = 0.25;
/** When none has ended for this many times the longest sample, those that run are likely lost in a loop. */
const PATIENCE = 2;

class Buyer {
  private readonly observer: Observer;
  private readonly price: number;
  private readonly limit: number;
  /**
   * A score or a key takes time that the token clock does not count, and a budget ends samples together. Their order
   * of ending would then not repeat from a seed, so it waits for all that run.
   */
  private readonly inWholeWaves: boolean;
  /** Free-form replies cannot be told apart, so the first shows whether there is anything to vote on. */
  private readonly isFreeForm: boolean;
  /** By launch order. */
  private readonly ended: Observed[] = [];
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
    this.isFreeForm = run.task.wholeReply === true && !this.observer.rates;
  }

  async buy(): Promise<Outcome> {
    const { run, options } = this;
    const opening = samplesNeeded({ leader: 0, runnerUp: 0, samples: 0 }, this.price, this.limit);
    await this.launch(this.isFreeForm ? 1 : Math.max(1, opening));
    this.stopWaiting?.();
    const outcome = this.count();
    if (outcome.confidence === null || isLedByProse(run.task, outcome)) return { ...outcome, confidence: null };
    const confidence = chanceOf(cluesOf(run.task, outcome, options.policy.usual), options.policy.confidence);
    // It also stops where more samples would not help, and that is no confidence.
    const isSettled = contestsOf(run.task, outcome).every(({ leader, runnerUp }) => leader > 2 * runnerUp + 1);
    const stopReason = isSettled && this.launched < this.limit ? "confident" : undefined;
    return { ...outcome, confidence, confidenceKind: "calibrated", stopReason };
  }

  private count(): Outcome {
    const samples = this.ended.filter(() => true);
    const candidates = begun(samples.map(({ candidate }) => candidate));
    const voters = samples.filter(({ candidate }) => candidate.tokens > 0 && isKept(candidate));
    const weights = weightsOf(signalsOf(voters), voters.length, this.options.policy.weights);
    const weightOf = new Map(voters.map(({ candidate }, index) => [candidate, weights[index] as number]));
    return vote(this.run, candidates, { weight: (voter) => weightOf.get(voter) as number });
  }

  private launch(count: number): Promise<unknown> {
    return Promise.all(Array.from({ length: count }, () => this.draw(this.launched++)));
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
    const contests = contestsOf(run.task, outcome);
    const unstarted = observer.sampler.exhausted ? 0 : this.limit - this.launched;
    const left = unstarted + running;
    const isOver = this.isFreeForm && isProse(run.task, outcome);
    if (isOver || !contests.some((contest) => pays(contest, price, left, running))) {
      this.stopped = true;
      observer.cancel();
      return undefined;
    }
    const votes = (outcome.tally ?? []).reduce((sum, { count }) => sum + count, 0);
    if (votes > 1 && !this.inWholeWaves) this.stopWaiting = run.after(PATIENCE * this.longest, () => observer.cancel());
    const needed = contests.reduce((most, contest) => Math.max(most, samplesNeeded(contest, price, left)), 0);
    const wanted = needed && Math.max(needed, Math.floor(GROWTH * (this.launched - running)));
    return this.launch(Math.max(0, Math.min(wanted - running, unstarted)));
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
