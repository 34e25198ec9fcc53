/** An ensemble of linear heads on a step's features. */

export interface Heads {
  /** One row a head, as long as the features. */
  weights: Float32Array;
  biases: Float32Array;
}

export const sigmoid = (logit: number): number => 1 / (1 + Math.exp(-logit));

/** The mean of the heads' probabilities. */
export function scoreOf({ weights, biases }: Heads, features: Float32Array): number {
  const { length } = features;
  let total = 0;
  for (let head = 0; head < biases.length; head++) {
    let logit = biases[head] as number;
    for (let index = 0; index < length; index++) {
      logit += (weights[head * length + index] as number) * (features[index] as number);
    }
    total += sigmoid(logit);
  }
  return total / biases.length;
}
