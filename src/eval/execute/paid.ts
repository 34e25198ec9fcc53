/** Costs follow from a row's tokens and today's prices, unless a verifier's model or a cache had prices of its own. */

import type { Paid } from "../../runtime/replay/rating.js";
import { costOf, PRICE_NAMES, type Prices, type TokenUsage, type Usage } from "../../runtime/usage.js";
import type { LiveRun } from "../store/records.js";

/** Run folders call the generated tokens `tokens`. */
type StoredUsage = Pick<LiveRun, "tokens" | "promptTokens" | "verifierTokens">;

export const tokenUsageOf = ({ tokens, promptTokens, verifierTokens }: StoredUsage): TokenUsage => ({
  generatedTokens: tokens,
  promptTokens,
  verifierTokens,
});

/** Undefined where the generator's prices explain the cost. */
export function paidIn(usage: Usage, prices: Prices | undefined): Paid | undefined {
  const { cost = 0, promptTokens, generatedTokens, verifierTokens } = usage;
  const usual = costOf(prices, { promptTokens, generatedTokens, verifierTokens });
  return Math.abs(cost - usual) <= 1e-9 * usual ? undefined : { cost, prices };
}

/** A live run's cost minus what its tokens cost at the generator's prices. An estimate once those have changed. */
export function liveSurcharge(
  { paid, ...stored }: StoredUsage & { paid?: Paid | undefined },
  prices: Prices | undefined,
): { surcharge: number; estimated: boolean } {
  if (!paid) return { surcharge: 0, estimated: false };
  const isRepriced = PRICE_NAMES.some((of) => paid.prices?.[of] !== prices?.[of]);
  return { surcharge: paid.cost - costOf(paid.prices, tokenUsageOf(stored)), estimated: isRepriced };
}
