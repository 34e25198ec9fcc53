/** The two methods that have each of n whole samples scored once. A reply with no answer cannot win. */
import type { Run } from "../../runtime/branch.js";
import type { Candidate } from "../../runtime/result.js";
import { type StrategyDefinition, sampleCount } from "../definition.js";
import { sampling } from "../needs.js";
import { begun, SAMPLE_OPTIONS, type SampleOptions, Sampler } from "../sampler.js";
import { isKept } from "../vote.js";
import type { RatingOptions } from "./aggregate.js";
import { RATING_OPTIONS } from "./options.js";
import { byBestScore, byWeightedVote, rate, rated } from "./rating.js";

type Options = RatingOptions & SampleOptions & { n: number };

/** Each sample is scored as soon as it ends. */
async function ratedSamples(run: Run, options: Options): Promise<Candidate[]> {
  const sampler = new Sampler(run, options);
  const draw = async (): Promise<Candidate> => {
    const branch = sampler.fork();
    const candidate = await sampler.complete(branch, { together: true });
    return isKept(candidate) ? rated(candidate, await rate(run, branch, options)) : candidate;
  };
  return begun(await Promise.all(Array.from({ length: options.n }, draw)));
}

/** Cobbe et al., "Training Verifiers to Solve Math Word Problems", arXiv 2110.14168. */
export const bestOf: StrategyDefinition<Options> = {
  name: "best-of",
  family: "search",
  summary: "The one of n samples that the verifier scores highest",
  size: sampleCount(8),
  options: { ...RATING_OPTIONS, ...SAMPLE_OPTIONS },
  needs: (options) => sampling(options, { verifier: { scorings: options.n, rating: options } }),
  run: async (run, options) => byBestScore(run, await ratedSamples(run, options)),
};

/** Li et al., "Making Large Language Models Better Reasoners with Step-Aware Verifier", arXiv 2206.02336. */
export const weighted: StrategyDefinition<Options> = {
  ...bestOf,
  name: "weighted",
  summary: "Vote over n samples, weighted by the verifier's scores",
  run: async (run, options) => byWeightedVote(run, await ratedSamples(run, options)),
};
