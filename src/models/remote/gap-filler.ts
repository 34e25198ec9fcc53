import type { TokenSignals } from "../../runtime/model.js";

/**
 * A server counts tokens that it gives no logprobs for, such as the end of text. Each takes the mean of the tokens
 * before it, which leaves the sample's mean as it was and keeps a recorded series as long as its sample.
 */
export class GapFiller {
  private readonly sums = { logprob: 0, topConfidence: 0 };
  private readonly counts = { logprob: 0, topConfidence: 0 };

  fill(signals: TokenSignals): TokenSignals {
    const filled = { ...signals };
    for (const name of ["logprob", "topConfidence"] as const) {
      const value = signals[name];
      if (value !== undefined) {
        this.sums[name] += value;
        this.counts[name]++;
      } else if (this.counts[name] > 0) filled[name] = this.sums[name] / this.counts[name];
    }
    if (filled.logprob !== signals.logprob) filled.estimated = true;
    return filled;
  }
}
