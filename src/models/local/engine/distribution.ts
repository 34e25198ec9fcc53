import { ThinkfoldError } from "../../../core/errors.js";
import type { Sampling } from "../../../core/model.js";
import type { Distribution } from "./backend.js";
import { draw, truncate } from "./draw.js";

/** softmax(scale · logits), into a buffer that the next call reuses. */
export type Softmax = (logits: Float32Array, scale: number) => Float32Array;

/** Below this, 1 / temperature would overflow the logits; the draw is the likeliest token anyway. */
const COLDEST = 1e-6;

function summarise(logits: Float32Array): { likeliest: number; mean: number; count: number } {
  let likeliest = 0;
  let highest = Number.NEGATIVE_INFINITY;
  let sum = 0;
  for (let token = 0; token < logits.length; token++) {
    const logit = logits[token] as number;
    sum += logit;
    if (logit > highest) {
      highest = logit;
      likeliest = token;
    }
  }
  if (Number.isFinite(sum)) return { likeliest, mean: sum / logits.length, count: logits.length };
  // Some models forbid tokens with a logit of -Infinity. Those are left out of the vocabulary.
  const allowed = logits.filter((logit) => logit !== Number.NEGATIVE_INFINITY);
  if (allowed.length > 0 && allowed.length < logits.length) return { ...summarise(allowed), likeliest };
  throw new ThinkfoldError(
    "engine-failed",
    "The model's logits are not numbers. Its file may be damaged: get it again.",
  );
}

/** One row of logits, with its signals. Every job on a lane draws from the same one. */
export class LogitRow implements Distribution {
  readonly selfCertainty: number;
  private readonly likeliest: number;
  private readonly logSumExp: number;
  private probabilities: Float32Array;
  private temperature = 1;
  private truncation: { settings: string; kept: number[] | undefined } | undefined;

  constructor(
    private readonly logits: Float32Array,
    private readonly softmax: Softmax,
  ) {
    const { likeliest, mean, count } = summarise(logits);
    this.likeliest = likeliest;
    this.probabilities = softmax(logits, 1);
    this.logSumExp = (logits[likeliest] as number) - Math.log(this.probabilities[likeliest] as number);
    this.selfCertainty = this.logSumExp - mean - Math.log(count);
  }

  logprob(token: number): number {
    return (this.logits[token] as number) - this.logSumExp;
  }

  draw(sampling: Sampling, uniform: number): number {
    const { temperature, topK, topP, minP } = sampling;
    if (temperature < COLDEST) return this.likeliest;
    if (temperature !== this.temperature) {
      this.probabilities = this.softmax(this.logits, 1 / temperature);
      this.temperature = temperature;
    }
    const settings = `${temperature} ${topK} ${topP} ${minP}`;
    if (this.truncation?.settings !== settings) {
      this.truncation = { settings, kept: truncate(this.probabilities, this.likeliest, sampling) };
    }
    return draw(this.probabilities, this.likeliest, this.truncation.kept, uniform);
  }
}
