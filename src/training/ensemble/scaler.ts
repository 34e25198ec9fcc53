/** Standardises features for training, and folds that back into the heads, so that a probe needs no scaler. */
import type { Heads } from "../../verifiers/probe/heads.js";

/** A feature whose standard deviation is below this share of its mean is treated as constant. */
const MIN_VARIATION = 1e-5;

export class Scaler {
  private readonly means: Float64Array;
  private readonly factors: Float64Array;

  /** `scales` is each feature's standard deviation after scaling. Labels are not used. */
  constructor(rows: readonly Float32Array[], scales: Float32Array) {
    const [sums, squares] = [new Float64Array(scales.length), new Float64Array(scales.length)];
    for (const row of rows) {
      for (let index = 0; index < row.length; index++) {
        sums[index] = (sums[index] as number) + (row[index] as number);
        squares[index] = (squares[index] as number) + (row[index] as number) ** 2;
      }
    }
    this.means = sums.map((sum) => sum / rows.length);
    this.factors = this.means.map((mean, index) => {
      const deviation = Math.sqrt((squares[index] as number) / rows.length - mean ** 2);
      return deviation > MIN_VARIATION * Math.abs(mean) ? (scales[index] as number) / deviation : 0;
    });
  }

  /** One longer than the features: the last is the constant whose weight is the bias. */
  get length(): number {
    return this.means.length + 1;
  }

  scaled(features: Float32Array): Float32Array {
    const row = new Float32Array(this.length).fill(1);
    for (let index = 0; index < features.length; index++) {
      row[index] = ((features[index] as number) - (this.means[index] as number)) * (this.factors[index] as number);
    }
    return row;
  }

  /** Heads that give on plain features what these give on scaled ones. */
  unscaled(trained: readonly Float32Array[]): Heads {
    const { length } = this.means;
    const weights = new Float32Array(trained.length * length);
    const biases = Float32Array.from(trained, (head, place) => {
      let bias = head[length] as number;
      for (let index = 0; index < length; index++) {
        weights[place * length + index] = (head[index] as number) * (this.factors[index] as number);
        bias -= (weights[place * length + index] as number) * (this.means[index] as number);
      }
      return bias;
    });
    return { weights, biases };
  }
}
