import type { Model } from "../runtime/model.js";
import type { Backbone } from "../verifiers/probe/backbone.js";
import type { FeatureCache } from "../verifiers/probe/feature-cache.js";
import type { StepSums } from "../verifiers/probe/pooling.js";
import { StepReader } from "../verifiers/probe/step-reader.js";
import { nullIfTooLong } from "./labellers/known.js";
import type { Worked } from "./worked.js";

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
  solutions: readonly Worked[],
  { model, backbone, cache, signal }: FeatureSource,
): Promise<{ sums: (StepSums[] | null)[]; tokens: number }> {
  const cached = await Promise.all(solutions.map((worked) => cache.get(worked)));
  if (cached.every((sums) => sums !== undefined)) return { sums: cached, tokens: 0 };
  const reader = new StepReader(await model.connect({ signal }), backbone);
  const read = async (worked: Worked): Promise<StepSums[]> => {
    const sums = await reader.read(worked, true);
    await cache.put(worked, sums);
    return sums;
  };
  const abort = (): void => reader.close(signal?.reason);
  signal?.addEventListener("abort", abort);
  try {
    const sums = await Promise.all(
      solutions.map((worked, index) => cached[index] ?? read(worked).catch(nullIfTooLong)),
    );
    return { sums, tokens: reader.takeTokens() };
  } finally {
    signal?.removeEventListener("abort", abort);
    reader.close();
  }
}
