import type { Model } from "../core/model.js";
import type { Backbone } from "../verifiers/probe/backbone.js";
import type { FeatureCache } from "../verifiers/probe/feature-cache.js";
import type { StepSums } from "../verifiers/probe/pooling.js";
import { StepReader } from "../verifiers/probe/step-reader.js";
import type { Worked } from "./worked.js";

export interface FeatureSource {
  model: Model;
  backbone: Backbone;
  cache: FeatureCache;
  signal?: AbortSignal | undefined;
}

/** A solution's summed states, from the cache or else read now, and the tokens that reading them took. */
export async function sumsFor(worked: Worked, source: FeatureSource): Promise<{ sums: StepSums[]; tokens: number }> {
  const { model, backbone, cache, signal } = source;
  const cached = await cache.get(worked);
  if (cached) return { sums: cached, tokens: 0 };
  const reader = new StepReader(await model.connect({ signal }), backbone);
  const abort = (): void => reader.close(signal?.reason);
  signal?.addEventListener("abort", abort);
  try {
    const sums = await reader.read(worked, true);
    await cache.put(worked, sums);
    return { sums, tokens: reader.takeTokens() };
  } finally {
    signal?.removeEventListener("abort", abort);
    reader.close();
  }
}
