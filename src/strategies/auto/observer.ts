/** Draws a sample, and measures what the run offers on it. */
import type { Branch, Run } from "../../runtime/branch.js";
import { TRACE } from "../../runtime/live/history.js";
import type { Candidate } from "../../runtime/result.js";
import { withScore } from "../ranking.js";
import { type SampleOptions, Sampler } from "../sampler.js";
import { DEFAULT_RATING } from "../search/options.js";
import { rate, rated } from "../search/rating.js";
import { isKept } from "../vote.js";
import type { Policy } from "./policy.js";
import type { ObservedSignals } from "./signals.js";

/** The first tokens, on which the deep-thinking ratio is measured. Chen et al. found more to be no better. */
export const DEEP_PREFIX = 50;

/** A server may count a thought and not show it. */
const hidesThought = ({ text, tokens }: Candidate): boolean => text !== "" && tokens > 2 * text.length;

export class Observer {
  readonly sampler: Sampler;
  readonly rates: boolean;
  private readonly readsLayers: boolean;
  /** Those that may still be cancelled. One that has come to its answer is let finish. */
  private readonly reasoning = new Set<Branch>();

  constructor(
    private readonly run: Run,
    private readonly options: SampleOptions,
    policy: Pick<Policy, "readsLayers">,
  ) {
    this.sampler = new Sampler(run, options);
    this.rates = run.offers("verifier");
    this.readsLayers = policy.readsLayers && run.offers("deep");
  }

  async observe(): Promise<ObservedSignals> {
    const { run, sampler, reasoning } = this;
    const branch = sampler.fork();
    reasoning.add(branch);
    let deepThinkingRatio: number | undefined;
    if (this.readsLayers) {
      await sampler.begin(branch, DEEP_PREFIX, { signals: ["deep"] });
      if (reasoning.has(branch)) deepThinkingRatio = branch.scores.deepThinkingRatio;
    }
    if (reasoning.has(branch)) await sampler.reason(branch);
    if (!reasoning.delete(branch)) {
      return { candidate: { ...branch.candidate(), answer: null, status: "dropped" }, thought: false };
    }
    let candidate = await sampler.conclude(branch);
    // A run that is being explained reads every layer, and that must not change its answer.
    if (!(TRACE in candidate)) deepThinkingRatio ??= candidate.scores.deepThinkingRatio;
    if (deepThinkingRatio !== undefined) candidate = withScore(candidate, "deepThinkingRatio", deepThinkingRatio);
    if (this.rates && isKept(candidate)) candidate = rated(candidate, await rate(run, branch, DEFAULT_RATING));
    const thought = branch.thinking !== "" || hidesThought(candidate);
    return { candidate, thought, certainty: this.certaintyOf(candidate), deepThinkingRatio };
  }

  /** Drops the samples that are still reasoning. Each is billed up to here. */
  cancel(): void {
    for (const branch of this.reasoning) branch.release();
    this.reasoning.clear();
  }

  /** A pool does not hold the scores of a sample that a budget cut, so live they are left out too. */
  private certaintyOf({ scores, status }: Candidate): number | undefined {
    const { budget } = this.options;
    const isCut = budget === 0 || (budget !== undefined && status === "cut-off");
    return isCut ? undefined : (scores.selfCertainty ?? scores.meanLogprob);
  }
}
