/** Costs follow from a row's tokens and today's prices, unless a verifier's model had prices of its own. */
import type { Prices } from "../../runtime/limits/cost-budget.js";
import type { Paid } from "../../runtime/replay/rating.js";
import type { Usage } from "../../runtime/result.js";

export interface Tokens {
  tokens: number;
  promptTokens: number;
  verifierTokens: number;
}

export function priced({ tokens, promptTokens, verifierTokens }: Tokens, prices: Prices | undefined): number {
  if (!prices) return 0;
  const { prompt, generated, verifier = prompt } = prices;
  return (tokens * generated + promptTokens * prompt + verifierTokens * verifier) / 1e6;
}

/** Undefined where the generator's prices explain the cost. */
export function paidIn(usage: Usage, prices: Prices | undefined): Paid | undefined {
  const { cost = 0 } = usage;
  const usual = priced({ ...usage, tokens: usage.generatedTokens }, prices);
  return Math.abs(cost - usual) <= 1e-9 * usual ? undefined : { cost, prices };
}

/** What a rating cost over what today's prices say. All of it was the verifier's. */
export function ratingSurcharge(tokens: Tokens, paid: Paid | undefined, prices: Prices | undefined): number {
  return paid ? paid.cost - priced(tokens, prices) : 0;
}

/** The same for a live run. Its cost is not split by model, so under other prices this is an estimate. */
export function liveSurcharge(
  { paid, ...tokens }: Tokens & { paid?: Paid | undefined },
  prices: Prices | undefined,
): { surcharge: number; estimated: boolean } {
  if (!paid) return { surcharge: 0, estimated: false };
  const isRepriced = (["prompt", "generated", "verifier"] as const).some((of) => paid.prices?.[of] !== prices?.[of]);
  return { surcharge: paid.cost - priced(tokens, paid.prices), estimated: isRepriced };
}
