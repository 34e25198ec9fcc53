/** What a question cost, in tokens and in money. Every bill, bound and estimate is one of these types. */

/** For a million tokens. What a verifier reads costs what a prompt does, unless it has its own price. */
export interface Prices {
  prompt: number;
  generated: number;
  verifier?: number | undefined;
  /** For a prompt token that a server read from its cache. Default: `prompt`. */
  cached?: number | undefined;
  /** For one that it counted as written to its cache. Default: 1.25 times `prompt`. */
  cacheWrite?: number | undefined;
}

export const PRICE_NAMES = ["prompt", "generated", "verifier", "cached", "cacheWrite"] as const;

/** What OpenAI and Anthropic both charge. */
const DEFAULT_CACHE_WRITE_FACTOR = 1.25;

export const FREE: Prices = { prompt: 0, generated: 0 };

/** The tokens that have a price. */
export interface TokenUsage {
  /** Each opened prompt once, however many branches share it, and all appended text. A server bills every request's. */
  promptTokens: number;
  /** Every sampled token: dropped branches, lost samples, forced answers and a judge's too. */
  generatedTokens: number;
  /** What a verifier read. */
  verifierTokens: number;
}

/** One model's bill. */
export interface ModelUsage extends TokenUsage {
  /** The part of `promptTokens` that was already in the cache. */
  cachedTokens: number;
  /** The part of `promptTokens` that a server wrote to its cache, where it counts that. */
  cacheWriteTokens: number;
  /** The part of `generatedTokens` that a server counted as reasoning. */
  reasoningTokens: number;
  /** Extends that reached the model. */
  calls: number;
  /** In the currency of `prices`, and present only with them. */
  cost?: number;
}

export interface Usage extends ModelUsage {
  /** The longest run of tokens that the question waited for. */
  chainTokens: number;
  /** True when any count is an estimate. */
  estimated: boolean;
  /** Each model's part of the totals, by its name. A verifier that read or wrote has a part too. */
  byModel: Record<string, ModelUsage>;
}

export function costOf(prices: Prices | undefined, usage: Partial<ModelUsage>): number {
  const {
    prompt,
    generated,
    verifier = prompt,
    cached = prompt,
    cacheWrite = DEFAULT_CACHE_WRITE_FACTOR * prompt,
  } = prices ?? FREE;
  const { promptTokens = 0, generatedTokens = 0, verifierTokens = 0, cachedTokens = 0, cacheWriteTokens = 0 } = usage;
  const ofCache = cachedTokens * (cached - prompt) + cacheWriteTokens * (cacheWrite - prompt);
  return (generatedTokens * generated + promptTokens * prompt + verifierTokens * verifier + ofCache) / 1e6;
}

/** For a bound: each prompt token at the dearest of its prices. A price for writing says that a server does. */
export function worstPrices(prices: Prices, writesCache: boolean | undefined): Prices {
  const { prompt, generated, verifier = prompt, cached = 0 } = prices;
  const { cacheWrite = writesCache ? DEFAULT_CACHE_WRITE_FACTOR * prompt : 0 } = prices;
  return { prompt: Math.max(prompt, cached, cacheWrite), generated, verifier };
}

const NO_USAGE = {
  promptTokens: 0,
  cachedTokens: 0,
  cacheWriteTokens: 0,
  generatedTokens: 0,
  reasoningTokens: 0,
  verifierTokens: 0,
  calls: 0,
};
const COUNTS = Object.keys(NO_USAGE) as (keyof typeof NO_USAGE)[];

export function sumUsage(parts: readonly Partial<ModelUsage>[]): ModelUsage {
  const sum: ModelUsage = { ...NO_USAGE };
  for (const part of parts) {
    for (const name of COUNTS) sum[name] += part[name] ?? 0;
    if (part.cost !== undefined) sum.cost = (sum.cost ?? 0) + part.cost;
  }
  return sum;
}

/** A model's name, and what it used. */
export type ModelBill = [string, Partial<ModelUsage>];

/** The totals of some models' bills. Two bills under one name are added up. */
export function usageOf(bills: readonly ModelBill[], run: Pick<Usage, "chainTokens" | "estimated">): Usage {
  const byModel = new Map<string, ModelUsage>();
  for (const [name, bill] of bills) byModel.set(name, sumUsage([byModel.get(name) ?? {}, bill]));
  return { ...sumUsage([...byModel.values()]), ...run, byModel: Object.fromEntries(byModel) };
}
