interface Caps {
  maxTotalTokens?: number | undefined;
  maxSeconds?: number | undefined;
  maxCost?: number | undefined;
}

/** A question's caps, less what its earlier runs took of each. */
export function capsLeft(caps: Caps, spent: { tokens: number; seconds: number; cost: number }): Caps {
  const left = (cap: number | undefined, used: number): number | undefined => cap && Math.max(0, cap - used);
  return {
    maxTotalTokens: left(caps.maxTotalTokens, spent.tokens),
    maxSeconds: left(caps.maxSeconds, spent.seconds),
    maxCost: left(caps.maxCost, spent.cost),
  };
}
