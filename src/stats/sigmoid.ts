/** A chance from its log-odds. */
export const sigmoid = (logit: number): number => 1 / (1 + Math.exp(-logit));
