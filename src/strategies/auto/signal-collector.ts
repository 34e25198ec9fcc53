/** Draws one sample and collects the signals that the model and the verifier can give for it. */

import type { Branch, Run } from "../../runtime/branch.js";
import { TRACE } from "../../runtime/live/history.js";
import type { Candidate } from "../../runtime/result.js";
import { withScore } from "../ranking.js";
import { type SampleOptions, Sampler } from "../sampler.js";
import { DEFAULT_RATING } from "../search/aggregate.js";
import { rate, rated } from "../search/rating.js";
import { isKept } from "../vote.js";
import type { Policy } from "./policy.js";
import type { ObservedSignals } from "./signals.js";

/** The first tokens, on which the deep-thinking ratio is measured. Chen et al. found more to be no better. */
export const DEEP_THINKING_PREFIX_TOKENS = 50;

/** Far more tokens billed than the text could hold means that the server hid the model's thinking. */
const hidesThought = ({ text, tokens }: Candidate): boolean => text !== "" && tokens > 2 * text.length;

export class SignalCollector {
  readonly sampler: Sampler;
  readonly rates: boolean;
  private readonly readsLayers: boolean;
  /** Branches that are still reasoning, and so may be cancelled. One that has reached its answer always finishes. */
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

  async collect(): Promise<ObservedSignals> {
    const { run, sampler, reasoning } = this;
    const branch = sampler.fork();
    reasoning.add(branch);
    let deepThinkingRatio: number | undefined;
    if (this.readsLayers) {
      await sampler.begin(branch, DEEP_THINKING_PREFIX_TOKENS, { signals: ["deep"] });
      if (reasoning.has(branch)) deepThinkingRatio = branch.scores.deepThinkingRatio;
    }
    if (reasoning.has(branch)) await sampler.reason(branch);
    if (!reasoning.delete(branch)) {
      return { candidate: { ...branch.candidate(), answer: null, status: "dropped" }, thought: false };
    }
    let candidate = await sampler.conclude(branch);
    // A traced run measures the ratio on every sample. It is ignored there, so that tracing does not change the answer.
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

  /**
   * Pools store no scores for a sample cut by a thinking budget, so a live run ignores them too and matches its replay.
   * A server's logprobs are there only if something else asked for them, which must not change the vote.
   */
  private certaintyOf({ scores, status }: Candidate): number | undefined {
    const { budget } = this.options;
    const isCut = budget === 0 || (budget !== undefined && status === "cut-off");
    if (isCut) return undefined;
    return scores.selfCertainty ?? (this.run.offers("local") ? scores.meanLogprob : undefined);
  }
}
