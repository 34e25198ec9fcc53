import type { Model } from "../../runtime/model.js";
import type { Backbone } from "../../verifiers/probe/backbone.js";
import type { FeatureCache } from "../../verifiers/probe/feature-cache.js";
import type { StepSums } from "../../verifiers/probe/pooling.js";
import { StepReader } from "../../verifiers/probe/step-reader.js";
import type { SolutionRecord } from "../data/solution.js";
import { nullIfTooLong } from "../labelling/known.js";

export interface FeatureSource {
  model: Model;
  backbone: Backbone;
  cache: FeatureCache;
  signal?: AbortSignal | undefined;
}

/**
 * The summed states of one question's solutions, from the cache or else read now, and the tokens that reading took.
 * Steps that they share are read once. A solution that is too long for the backbone has null.
 */
export async function sumsFor(
  solutions: readonly SolutionRecord[],
  { model, backbone, cache, signal }: FeatureSource,
): Promise<{ sums: (StepSums[] | null)[]; tokens: number }> {
  const cached = await Promise.all(solutions.map((solution) => cache.get(solution)));
  if (cached.every((sums) => sums !== undefined)) return { sums: cached, tokens: 0 };
  const reader = new StepReader(await model.connect({ signal }), backbone);
  const read = async (solution: SolutionRecord): Promise<StepSums[]> => {
    const sums = await reader.read(solution, true);
    await cache.put(solution, sums);
    return sums;
  };
  const abort = (): void => reader.close(signal?.reason);
  signal?.addEventListener("abort", abort);
  try {
    const sums = await Promise.all(
      solutions.map((solution, index) => cached[index] ?? read(solution).catch(nullIfTooLong)),
    );
    return { sums, tokens: reader.takeTokens() };
  } finally {
    signal?.removeEventListener("abort", abort);
    reader.close();
  }
}
