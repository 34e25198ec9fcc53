import type { Sampling } from "../../../runtime/model.js";
import { ThinkfoldError } from "../../../support/errors.js";
import type { Distribution } from "./backend.js";
import { argmax, atLeast, draw, topTokens, truncate } from "./draw.js";

/** Below this, 1 / temperature would overflow the logits; the draw is the likeliest token anyway. */
export const isGreedy = (temperature: number): boolean => temperature < 1e-6;

/** Any token's logit and probability give the normaliser, so long as the probability has kept its precision. */
function logSumExp(logits: Float32Array, probabilities: Float32Array): number {
  const token = probabilities.findIndex((probability) => probability > 1e-12);
  return (logits[token] as number) - Math.log(probabilities[token] as number);
}

/** Some models forbid tokens with a logit of -Infinity. Those are left out of the vocabulary. */
function meanAndCount(logits: Float32Array, sum: number): [number, number] {
  if (Number.isFinite(sum)) return [sum / logits.length, logits.length];
  const allowed = logits.filter((logit) => logit !== Number.NEGATIVE_INFINITY);
  return [allowed.reduce((total, logit) => total + logit, 0) / allowed.length, allowed.length];
}

/** One row of logits, with its signals. Every job on a slot draws from the same one. */
export class LogitRow implements Distribution {
  readonly selfCertainty: number;
  private readonly logSumExp: number;
  private prepared: { settings: string; probabilities: Float32Array; kept: number[] | undefined } | undefined;

  /** `probabilities` is the softmax of the logits; `softmax` gives it at another temperature. */
  constructor(
    private readonly logits: Float32Array,
    sum: number,
    probabilities: Float32Array,
    private readonly softmax: (temperature: number) => Float32Array,
  ) {
    const [mean, count] = meanAndCount(logits, sum);
    this.logSumExp = logSumExp(logits, probabilities);
    this.selfCertainty = this.logSumExp - mean - Math.log(count);
    if (!Number.isFinite(this.selfCertainty)) {
      throw new ThinkfoldError(
        "engine-failed",
        "The model's logits are not numbers. Its file may be damaged: get it again.",
      );
    }
  }

  logprob(token: number): number {
    return Math.min(0, (this.logits[token] as number) - this.logSumExp);
  }

  likeliest(count: number): number[] {
    return topTokens(this.logits, count);
  }

  above(probability: number): number[] {
    return atLeast(this.logits, this.logSumExp + Math.log(probability));
  }

  probabilities(): Float32Array {
    const probabilities = new Float32Array(this.logits.length);
    for (let token = 0; token < probabilities.length; token++) probabilities[token] = Math.exp(this.logprob(token));
    return probabilities;
  }

  draw(sampling: Sampling, uniform: number): number {
    const { temperature, topK, topP, minP } = sampling;
    if (isGreedy(temperature)) return argmax(this.logits);
    const settings = `${temperature} ${topK} ${topP} ${minP}`;
    if (this.prepared?.settings !== settings) {
      const probabilities = this.softmax(temperature);
      this.prepared = { settings, probabilities, kept: truncate(probabilities, sampling) };
    }
    return draw(this.prepared.probabilities, this.prepared.kept, uniform);
  }
}
