import { mean, sum } from "../../stats/mean.js";
import { sigmoid } from "../../stats/sigmoid.js";
import type { TrainingExample } from "./ensemble.js";
import { Matrix } from "./matrix.js";

/** The mean of the heads' probabilities for one step, and their standard deviation. */
export interface StepPrediction {
  mean: number;
  deviation: number;
}

export function predictionOf(probabilities: readonly number[]): StepPrediction {
  const centre = mean(probabilities);
  const squares = sum(probabilities.map((probability) => (probability - centre) ** 2));
  return { mean: centre, deviation: Math.sqrt(squares / Math.max(1, probabilities.length - 1)) };
}

/** Holds a fixed set of solutions as a native matrix, to run any number of ensembles on. Call `free`. */
export class Predictor {
  private readonly matrix: Matrix;

  constructor(
    readonly examples: readonly TrainingExample[],
    length: number,
    heads: number,
  ) {
    const rows = examples.flatMap((example) => example.rows);
    this.matrix = Matrix.ofRows(rows, length, heads);
  }

  /** Indexed by solution, step and head. */
  logits(heads: readonly Float32Array[]): number[][][] {
    const byHead = this.matrix.times(heads);
    let next = 0;
    return this.examples.map(({ rows }) =>
      rows.map(() => {
        const row = next++;
        return byHead.map((ofHead) => ofHead[row] as number);
      }),
    );
  }

  /** Indexed by solution and step. */
  predictions(heads: readonly Float32Array[]): StepPrediction[][] {
    return this.logits(heads).map((steps) => steps.map((logits) => predictionOf(logits.map(sigmoid))));
  }

  free(): void {
    this.matrix.free();
  }
}
